/* A thread that sleeps when a capture begins may never be switched; /proc says where it is. */
#ifndef EVENT_PROCESS_SLEEPERS_H
#define EVENT_PROCESS_SLEEPERS_H

#include "event/record.h"

/*
 * If the thread is asleep, gives SINK a sample of the recording's event for switches, as if it had
 * left the CPU now. False if it runs, or /proc does not say where it is.
 * With the process's EXTENTS, which may be NULL, the copy ends with its stack's mapping.
 */
bool sleeper_describe(const struct recording *recording, uint32_t pid, uint32_t tid,
		      const struct array *extents, struct record_sink sink);

#endif
