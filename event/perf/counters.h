/* Events that only count, opened on every thread or CPU of a scope and read as sums. */
#ifndef EVENT_PERF_COUNTERS_H
#define EVENT_PERF_COUNTERS_H

#include "event/perf/abilities.h"

struct reading {
	uint64_t count; /* scaled up for the time in which the counter had to wait its turn */
	uint64_t enabled, running; /* nanoseconds */
	bool supported;
};

/* A zeroed struct is closed. */
struct counters {
	struct array open;
	bool unscaled; /* threads on chosen CPUs, whose time elsewhere is no waiting */
};

/* Counting starts at the command's exec if AT_EXEC, else at counters_enable(). */
bool counters_open(struct counters *counters, const struct abilities *abilities,
		   const struct scope *scope, const struct recording *recording, bool at_exec,
		   struct error *error);

void counters_enable(const struct counters *counters);

/* What each event has counted since the last call. READINGS has one for each. */
void counters_read(struct counters *counters, struct reading *readings, uint32_t count);

void counters_close(struct counters *counters);

#endif
