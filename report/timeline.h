/* When each process of a boot ran, and for how long. Past a limit, the shortest are left out. */
#ifndef REPORT_TIMELINE_H
#define REPORT_TIMELINE_H

#include "base/out.h"
#include "event/record.h"

enum {
	TIMELINE_LIMIT = 1000,
	TIMELINE_TITLE_ROWS = 3
};

/* A zeroed struct is empty. */
struct timeline {
	struct record_sink next;
	struct array lives; /* in order of their start */
	uint32_t left_out;
	uint32_t last_sampled; /* among the lives; may be out of date */
	uint64_t now;
	bool has_cpu_times; /* for the caller to set: the first event is a clock */
};

/* A sink that takes note of the records, and passes all of them on to NEXT. */
struct record_sink timeline_sink(struct timeline *timeline, struct record_sink next);

/* Lists the COUNT that took longest, in order of their start. */
void timeline_write(const struct timeline *timeline, uint32_t count, struct out *out);
void timeline_free(struct timeline *timeline);

#endif
