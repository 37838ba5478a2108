/* What had the CPU during the worst waits, summed by command and by the trail of each stack. */
#ifndef REPORT_VIEW_CAUSES_H
#define REPORT_VIEW_CAUSES_H

#include "report/view/trail.h"

struct cause {
	uint32_t delay; /* as in a context */
	uint32_t comm, activity; /* the second is ACTIVITY_ON_CPU unless it was an interrupt */
	uint32_t length;
	struct label labels[TRAIL_LIMIT];
	uint64_t weight;
	uint64_t command_weight; /* of all with the same first three fields */
};

/*
 * Fills CAUSES by wait, with the heaviest command first, and of each its heaviest stack. Each
 * command starts with an entry of length 0. table_free() is due even if memory ran out.
 */
bool causes_build(struct table *causes, const struct profile *profile);

#endif
