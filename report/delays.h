/*
 * What --latency puts in a profile: waits for a CPU. The profile's counts are then what had the CPU
 * during the worst of them, and a context's `delay` says during which.
 */
#ifndef REPORT_DELAYS_H
#define REPORT_DELAYS_H

#include "base/array.h"

#define DELAY_GAPS_WARNING "records were lost, so some waits are missing; raise -m"

enum {
	WORST_DELAYS = 10
};

/* Files hold these numbers. */
enum delay_coverage {
	DELAYS_NONE,
	DELAYS_OF_PREEMPTION,
	DELAYS_ALL
};

/* One wait. In the list of threads it is the thread's longest, with figures of all its waits. */
struct delay {
	uint64_t length, at; /* nanoseconds; the second is its start, by the records' clock */
	uint64_t count, median, percentile_99;
	uint32_t comm; /* a string */
	uint32_t pid, tid, cpu;
	bool was_preempted; /* if not, it was woken */
	bool is_open; /* it had not ended when the capture or window did */
};

/* A zeroed struct is that of a profile without --latency. */
struct delays {
	enum delay_coverage coverage;
	struct array worst, threads; /* of struct delay, longest first */
	uint64_t gaps; /* how often records of the scheduler were missing */
};

static inline struct delay *delay_at(const struct array *list, uint32_t index)
{
	return (struct delay *)list->items + index;
}

#endif
