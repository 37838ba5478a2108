/* The threads of a scope and those that they start, to pick their samples from a whole CPU's. */
#ifndef EVENT_PERF_FAMILY_H
#define EVENT_PERF_FAMILY_H

#include "event/process/target.h"
#include "event/record.h"

/* A zeroed struct is empty. */
struct family {
	struct bytes members; /* a bit for each thread's number */
};

/* Adds the threads that already run. A command joins by the record of its exec. */
void family_found(struct family *family, const struct scope *scope);

/* Takes a record from the events that track the scope, which thus is about a member. */
void family_follow(struct family *family, const struct record *record);

bool family_has(const struct family *family, uint32_t tid);

/* After such records were lost: finds in /proc who has gone and who has come. */
void family_recount(struct family *family);

void family_free(struct family *family);

#endif
