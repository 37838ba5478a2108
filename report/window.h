/* The stretch of a capture that the user asked for. */
#ifndef REPORT_WINDOW_H
#define REPORT_WINDOW_H

#include "base/input.h"
#include "report/view/view.h"

/* Times are the records' own. A zeroed struct has seen no sample. */
struct window {
	uint64_t first, last; /* of the samples; `last` is known only after window_measure() */
	uint64_t from, to;
	bool began;
};

/* Finds the ends of the capture in INPUT, if RANGE is in percent of it. */
bool window_measure(struct window *window, const struct time_range *range, struct input *input,
		    struct error *error);

/* To be called for each sample, as the first one settles what RANGE means. */
bool window_admits(struct window *window, const struct time_range *range, uint64_t time);

#endif
