/*
 * What --latency adds to a capture: the scheduler's switches and wake-ups on every CPU. They share
 * the rings of forks and maps, so that samples cannot crowd them out. event/trace/sched.h says how
 * the records are to be read.
 */
#ifndef EVENT_PERF_SCHEDULE_H
#define EVENT_PERF_SCHEDULE_H

#include "event/perf/merge.h"

struct schedule {
	const struct sample_source *source;
	const struct merge *merge;
	struct scope everywhere; /* of the events, whatever the target is */
	uint64_t from, to; /* between these times, the events of all CPUs were on */
	uint64_t sighted_round; /* the merge's first since a ring was full that lacks no record */
	uint32_t held; /* the command, until its exec */
};

/* Why --latency does not go with these options or this build, or NULL. */
const char *schedule_conflict(const struct target *target, const struct sample_options *sampling);

/* Widens the scope of MERGE's events to all CPUs. Fails if we may not measure those. */
bool schedule_prepare(struct schedule *schedule, const struct sample_source *source,
		      const struct merge *merge, struct error *error);

/* Adds the events after the recording's clock, which is complete. */
bool schedule_add_events(struct schedule *schedule, struct error *error);

/* Tells the sink who the target is. */
void schedule_describe(const struct schedule *schedule);

void schedule_enable(struct schedule *schedule, bool on);

/* Sees each record of a ring that tracks. True if it has dealt with it. */
bool schedule_take(struct schedule *schedule, const struct record *record);

#endif
