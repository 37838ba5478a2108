/*
 * Makes the name of a function narrower. What is least missed goes first: template arguments,
 * which leave "<>", then parameters, which leave "()", then outer scopes, which leave "..".
 */
#ifndef REPORT_VIEW_SHORTEN_H
#define REPORT_VIEW_SHORTEN_H

#include <stdint.h>

enum {
	SHORT_NAME_COLUMNS = 512, /* a name that has to be shortened gets no more */
	SHORT_NAME_SIZE = 4 * SHORT_NAME_COLUMNS + 1
};

/*
 * Gives NAME if it fits COLUMNS, as name_width() counts them, else TEXT with a form that does.
 * Where even the function's own name is too wide, its end gives way to "..".
 */
const char *shorten(const char *name, uint32_t columns, char text[SHORT_NAME_SIZE]);

/* The same, but an own name that is too wide stays whole. */
const char *shorten_scopes(const char *name, uint32_t columns, char text[SHORT_NAME_SIZE]);

#endif
