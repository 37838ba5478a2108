#include "cmd/common/intervals.h"

#include "base/clock.h"

enum {
	LEAST_GROWTH = 256 << 10,
	KALLSYMS_PART = 3 /* of the budget, at most */
};

static uint64_t remembered_size(const struct collector *collector)
{
	return collector->profile.strings.arena.size + collector->session.dsos.arena.size +
	       collector->session.tasks.arena.size;
}

static bool show_window(struct intervals *intervals, uint64_t end)
{
	struct collector *collector = intervals->collector;

	collector->latest = MAX(collector->latest, intervals->live->started + end);
	collector->profile.window_from = intervals->window_start;
	collector->profile.window_to = end;
	intervals->window_start = end;
	return intervals->show(intervals->context, collector);
}

/* The only way to forget the files and names of processes that are gone is to start again. */
static bool open_window(struct intervals *intervals)
{
	struct collector *collector = intervals->collector;
	uint64_t size = remembered_size(collector);
	bool ok = collector_restart(collector);

	if (!intervals->settled_size) {
		intervals->settled_size = size;
	} else if (size > 2 * intervals->settled_size + LEAST_GROWTH) {
		intervals->settled_size = 0;
		ok = collector_renew(collector);
	}
	intervals->failed = !ok;
	return ok;
}

/* The last edge of a window up to TIME, counted from the start of the capture. */
static uint64_t edge_before(const struct intervals *intervals, uint64_t time)
{
	return (time - intervals->live->started) / intervals->length * intervals->length;
}

/* Done before sampling starts, so that no window is busy with it. */
static void copy_kallsyms(struct collector *collector)
{
	const struct recording *recording = collector->session.recording;
	struct search_paths *paths = &collector->session.dsos.paths;

	paths->kallsyms_copy = &collector->kallsyms_copy;
	paths->kallsyms_copy->limit = collector->budget / KALLSYMS_PART;
	if (!paths->kallsyms && !recording->polled &&
	    !(recording_event(recording, 0)->attr.flags & ATTR_EXCLUDE_KERNEL))
		kallsyms_copy_read(paths->kallsyms_copy, KALLSYMS_PATH);
}

static bool take_record(void *context, const struct record *record)
{
	struct intervals *intervals = context;
	struct record_sink sink = collector_sink(intervals->collector);
	const struct live *live = intervals->live;
	bool is_round = record->type == RECORD_ROUND;
	uint64_t time = is_round ? live->round_began : record->time;
	uint64_t end = MAX(intervals->window_start + intervals->length, intervals->stretched_to);

	if (!intervals->collector->session.dsos.paths.kallsyms_copy)
		copy_kallsyms(intervals->collector);
	/* An old kernel stamps by another clock, so only rounds can end a window there. */
	if (live->started && (is_round || recording_is_monotonic(&live->recording)) &&
	    time >= live->started + end &&
	    !(show_window(intervals, edge_before(intervals, time)) && open_window(intervals)))
		return false;
	if (is_round)
		intervals->stretched_to = edge_before(intervals, clock_ns(CLOCK_MONOTONIC));
	return sink.take(sink.context, record) &&
	       (!is_round || !intervals->tick || intervals->tick(intervals->context));
}

struct record_sink intervals_sink(struct intervals *intervals)
{
	return (struct record_sink){ take_record, intervals };
}

/* A sliver has too few samples to mean anything. */
void intervals_finish(struct intervals *intervals)
{
	uint64_t end = intervals->live->ended - intervals->live->started;

	if (!intervals->live->stopped &&
	    (!intervals->window_start || end > intervals->window_start + intervals->length / 10))
		show_window(intervals, end);
}
