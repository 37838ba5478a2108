/* A thread that sleeps when a capture begins may never be switched; /proc says where it is. */
#ifndef EVENT_PROCESS_SLEEPERS_H
#define EVENT_PROCESS_SLEEPERS_H

#include "event/record.h"

/* Replaces EXTENTS by those of the thread's process. */
void sleepers_read_extents(uint32_t tid, struct array *extents);

/*
 * If the thread is asleep, gives SINK a sample of the recording's event for switches, as if it had
 * left the CPU now. False if it runs, or /proc does not say where it is.
 * The copy ends with its stack's mapping, which is looked for in the process's EXTENTS first.
 */
bool sleeper_describe(const struct recording *recording, uint32_t pid, uint32_t tid,
		      const struct array *extents, struct record_sink sink);

#endif
