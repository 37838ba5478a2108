/* Counts the samples of a capture into a profile, within a budget of memory. */
#ifndef REPORT_COLLECT_H
#define REPORT_COLLECT_H

#include "report/counter.h"
#include "report/format/view.h"

struct collector {
	const struct view *view;
	struct session session;
	struct profile profile;
	struct stack *stack;
	struct counter counter;
	bool imported; /* the profile was read whole, not counted */
};

/* BUDGET is for everything but the rings. collector_free() is due even on failure. */
bool collector_init(struct collector *collector, struct recording *recording,
		    const struct view *view, const struct search_paths *paths, uint64_t budget);
void collector_free(struct collector *collector);

struct record_sink collector_sink(struct collector *collector);

/* Completes the profile and names what the view will show. False without memory. */
bool collector_finish(struct collector *collector);

#endif
