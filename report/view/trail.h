/*
 * The part of a stack that tells a person why its code ran. Of the kernel and the language's own
 * libraries, only the function that the program called is left; of start-up code, nothing.
 */
#ifndef REPORT_VIEW_TRAIL_H
#define REPORT_VIEW_TRAIL_H

#include "report/view/label.h"

enum {
	TRAIL_LIMIT = 8
};

struct trail {
	const struct context *context;
	struct label labels[TRAIL_LIMIT]; /* the sampled function, then callers; no recursion */
	uint32_t length;
	uint32_t own; /* the first label in the program's own code; 0 if there is none */
	struct label root; /* the outermost such function; zeros if that is not known */
	bool is_idle; /* the idle task, and no interrupt of it */
	bool is_stalled; /* its names show a wait for a lock or a disk */
};

/* Remembers what kind of code each location is. */
struct trails {
	const struct profile *profile;
	uint8_t *kinds;
};

/* False without memory. trails_free() is due in any case. */
bool trails_init(struct trails *trails, const struct profile *profile);
void trails_free(struct trails *trails);

struct trail trail_of(const struct trails *trails, const struct count *count);

#endif
