/* A line on stderr, if that is a terminal, that says how far some long work has got. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include <stdint.h>

/* A zeroed struct, given its `step`, is before the work. Nothing shows in its first second. */
struct progress {
	const char *step; /* NULL to show nothing at all */
	uint64_t started, due;
	int32_t shown; /* columns */
};

/* With a TOTAL of 0, it shows the seconds that have passed. */
void progress_update(struct progress *progress, uint64_t done, uint64_t total);

void progress_end(struct progress *progress);

#endif
