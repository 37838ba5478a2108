/* The text of --latency: each thread's figures, then the worst waits and what had the CPU. */
#ifndef REPORT_FORMAT_TEXT_PAGE_DELAYS_H
#define REPORT_FORMAT_TEXT_PAGE_DELAYS_H

#include "report/view/view.h"

/* A summary keeps to the terminal; anything else is whole. False if memory ran out. */
bool page_write_delays(struct out *out, const struct view *view, const struct profile *profile);

#endif
