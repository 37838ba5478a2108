/* The forms that a named profile can be written in. Each call is false if memory ran out. */
#ifndef REPORT_FORMAT_FORMAT_H
#define REPORT_FORMAT_FORMAT_H

#include "base/out.h"
#include "report/view/view.h"

/* A table for each event, in the layout of `perf report --stdio`. */
bool text_write(struct out *out, const struct view *view, const struct profile *profile);

/* Only the titles and the top rows of the main event. */
bool text_write_top(struct out *out, const struct view *view, const struct profile *profile);

/* How the time divides into user, kernel, idle and off the CPU. */
void text_write_split(struct out *out, const struct totals *totals);

/* A line for each stack of the main event: "command;root;...;leaf COUNT". */
bool folded_write(struct out *out, const struct view *view, const struct profile *profile);

/* The stacks of the main event as an SVG file. */
bool flame_write(struct out *out, const struct view *view, const struct profile *profile);

/* The tables of text_write() as one line of JSON; docs/json.md describes it. */
bool json_write(struct out *out, const struct view *view, const struct profile *profile);

#endif
