/* Tries an event for real: samples our own process for a moment, and notes what arrives. */
#ifndef EVENT_PERF_TRIAL_H
#define EVENT_PERF_TRIAL_H

#include "event/perf/abilities.h"

/* What a trial can see. */
enum {
	SAW_COUNT = 1 << 0, /* the counter moved */
	SAW_SAMPLE = 1 << 1,
	SAW_KERNEL_SAMPLE = 1 << 2,
	SAW_KERNEL_CALLER = 1 << 3,
	SAW_USER_CHAIN = 1 << 4,
	SAW_USER_STATE = 1 << 5, /* registers, and a copy of the stack */
	SAW_SWITCH = 1 << 6,
	SAW_NO_RING = 1 << 7, /* the event opened, but its ring could not be mapped */
};

/*
 * Opens ATTR on ourselves, or on the CPU that we are on, and works until all of WANTED is seen
 * or some tenths of a second of CPU time are spent. Gives what was seen, or a negative errno.
 */
int32_t trial_run(const struct abilities *abilities, const struct event_attr *attr, bool whole_cpu,
		  int32_t wanted);

enum trial_trace {
	TRIAL_TRACEPOINT,
	TRIAL_KPROBE,
	TRIAL_UPROBE
};

/* True if a tracepoint or probe gave a sample. A probe is added, and removed again. */
bool trial_trace(const struct abilities *abilities, enum trial_trace kind);

#endif
