/* The JavaScript of a flame graph. It is constant: all that it knows, it reads from the page. */
#ifndef REPORT_FORMAT_FLAME_SCRIPT_H
#define REPORT_FORMAT_FLAME_SCRIPT_H

extern const char flame_script[];

#endif
