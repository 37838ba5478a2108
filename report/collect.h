/* Counts the samples of a capture into a profile, within a budget of memory. */
#ifndef REPORT_COLLECT_H
#define REPORT_COLLECT_H

#include "report/format/view.h"
#include "report/stack.h"

struct collector {
	const struct view *view;
	struct session session;
	struct profile profile;
	struct stack *stack;
	uint64_t least_path, least_leaf; /* the samples that were needed to stay, last time */
	bool imported; /* the profile was read whole, not counted */
	bool full; /* pruning has failed; samples only go into the totals */
};

/* BUDGET is for everything but the rings. collector_free() is due even on failure. */
bool collector_init(struct collector *collector, struct recording *recording,
		    const struct view *view, const struct search_paths *paths, uint64_t budget);
void collector_free(struct collector *collector);

struct record_sink collector_sink(struct collector *collector);

/* Completes the profile and names what the view will show. False without memory. */
bool collector_finish(struct collector *collector);

#endif
