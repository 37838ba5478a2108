/* The parts of the text format that `top` draws its screen with. */
#ifndef REPORT_FORMAT_TEXT_TEXT_H
#define REPORT_FORMAT_TEXT_TEXT_H

#include "base/out.h"
#include "report/view/view.h"

/* Only the titles and the top rows of the main event. False if memory ran out. */
bool text_write_top(struct out *out, const struct view *view, const struct profile *profile);

/* How the time divides into user, kernel, idle and off the CPU. */
void text_write_split(struct out *out, const struct totals *totals);

#endif
