/* When each process of a boot started and ended. Past a limit, the shortest-lived are left out. */
#ifndef REPORT_TIMELINE_H
#define REPORT_TIMELINE_H

#include "base/out.h"
#include "event/record.h"

enum {
	TIMELINE_LIMIT = 1000
};

/* A zeroed struct is empty. */
struct timeline {
	struct record_sink next;
	struct array lives; /* in order of their start */
	uint32_t left_out;
};

/* A sink that takes note of the records, and passes all of them on to NEXT. */
struct record_sink timeline_sink(struct timeline *timeline, struct record_sink next);

void timeline_write(const struct timeline *timeline, struct out *out);
void timeline_free(struct timeline *timeline);

#endif
