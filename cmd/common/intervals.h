/* Cuts a live capture into windows of time, each a profile of its own, in bounded memory. */
#ifndef CMD_COMMON_INTERVALS_H
#define CMD_COMMON_INTERVALS_H

#include "event/live.h"
#include "report/collect.h"

/* The fields up to `context` are the caller's to set; the others start as zero. */
struct intervals {
	struct live *live;
	struct collector *collector;
	uint64_t length;
	/* Each returns false to end the capture. The second may be NULL. */
	bool (*show)(void *context, struct collector *collector);
	bool (*tick)(void *context);
	void *context;
	uint64_t window_start; /* since the capture began */
	uint64_t stretched_to; /* the least end of the window, so that a slow `show` catches up */
	uint64_t settled_size; /* of what is remembered of files and names, when last begun anew */
	bool is_overdue; /* the window was kept open for the count of lost samples */
	bool failed; /* memory ran out */
};

struct record_sink intervals_sink(struct intervals *intervals);

/* Shows the last, shorter window. */
void intervals_finish(struct intervals *intervals);

#endif
