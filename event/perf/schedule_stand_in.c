/* The board edition refuses --latency, so nothing else here is ever called. */
#include "event/perf/schedule.h"

const char *schedule_conflict(const struct target *target, const struct sample_options *sampling)
{
	(void)target;
	(void)sampling;
	return "this build has no --latency; use the full edition";
}

bool schedule_prepare(struct schedule *schedule, const struct sample_source *source,
		      const struct merge *merge, struct error *error)
{
	(void)schedule;
	(void)source;
	(void)merge;
	(void)error;
	return false;
}

bool schedule_add_events(struct schedule *schedule, struct error *error)
{
	(void)schedule;
	(void)error;
	return false;
}

void schedule_describe(const struct schedule *schedule)
{
	(void)schedule;
}

void schedule_enable(struct schedule *schedule, bool on)
{
	(void)schedule;
	(void)on;
}

bool schedule_take(struct schedule *schedule, const struct record *record)
{
	(void)schedule;
	(void)record;
	return false;
}
