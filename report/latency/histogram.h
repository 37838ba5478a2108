/* How many waits had each length, in a fixed size: 16 steps for each power of two. */
#ifndef REPORT_LATENCY_HISTOGRAM_H
#define REPORT_LATENCY_HISTOGRAM_H

#include <stdint.h>

enum {
	HISTOGRAM_STEP_BITS = 4,
	HISTOGRAM_UNIT_BITS = 5, /* the smallest step, of nanoseconds */
	HISTOGRAM_SIZE = 30 << HISTOGRAM_STEP_BITS /* reaches 9 minutes */
};

/* A zeroed struct is empty. */
struct histogram {
	uint32_t counts[HISTOGRAM_SIZE];
};

void histogram_add(struct histogram *histogram, uint64_t length);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The least length that PERCENT of all do not exceed, within 1/32. None is above LONGEST. */
uint64_t histogram_percentile(const struct histogram *histogram, uint32_t percent,
			      uint64_t longest);

#endif
