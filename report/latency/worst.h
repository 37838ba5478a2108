/* The longest waits so far, each with what had the CPU meanwhile. */
#ifndef REPORT_LATENCY_WORST_H
#define REPORT_LATENCY_WORST_H

#include "report/aggregator.h"
#include "report/latency/history.h"

/* A zeroed struct is empty. */
struct worst {
	struct listed {
		struct delay delay;
		struct runner who;
		struct array parts; /* of struct slice */
	} list[WORST_DELAYS]; /* longest first */
};

static inline bool worst_admits(const struct worst *worst, uint64_t length)
{
	return length > worst->list[WORST_DELAYS - 1].delay.length;
}

/*
 * Adds a wait that it admits. Its addresses go into PROFILE at once, so that they get their names
 * before their files are let go.
 */
void worst_add(struct worst *worst, const struct delay *delay, const struct runner *who,
	       const struct history *history, struct profile *profile);

/* Makes the waits the profile's list, and their parts its counts. False without memory. */
bool worst_report(const struct worst *worst, struct aggregator *aggregator);

/* Leaves it empty. */
void worst_free(struct worst *worst);

#endif
