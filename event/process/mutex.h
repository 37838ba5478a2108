/* Tells from a futex call and the memory around its word whether a thread waits for a mutex. */
#ifndef EVENT_PROCESS_MUTEX_H
#define EVENT_PROCESS_MUTEX_H

#include "event/process/space.h"

struct mutex {
	uint64_t address; /* 0 if the wait is for anything else */
	uint32_t owner; /* by the process's own numbers; 0 if libc does not record it */
};

/* ARGUMENTS are the call's first three. */
struct mutex mutex_awaited(const struct space *space, const uint64_t *arguments);

#endif
