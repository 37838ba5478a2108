#include "cmd/common/intervals.h"

#include "base/clock.h"

enum {
	LEAST_GROWTH = 256 << 10,
	KALLSYMS_PART = 3 /* of the budget, at most */
};

static uint64_t remembered_size(const struct collector *collector)
{
	return collector->profile.strings.arena.size + collector->session.dsos.arena.size +
	       collector->session.tasks.arena.size + collector->session.tasks.pool.files.size;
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
	const struct dsos *dsos = &collector->session.dsos;
	uint64_t size = remembered_size(collector);
	bool ok = collector_restart(collector);

	if (!intervals->settled_size)
		intervals->settled_size = size;
	if (size > 2 * intervals->settled_size + LEAST_GROWTH ||
	    dsos->arena.size > dsos->limit / 2) {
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

/*
 * Where the window ends, if a record at TIME lies beyond it; else 0. Samples that were lost
 * are known only as a sum, afterwards, so the window takes in the whole time of the loss.
 */
static uint64_t find_end(struct intervals *intervals, uint64_t time, bool is_round)
{
	const struct live *live = intervals->live;
	uint64_t least = live->started + intervals->window_start + intervals->length / 2;
	uint64_t end =
		MAX(edge_before(intervals, least) + intervals->length, intervals->stretched_to);

	/* An old kernel stamps by another clock, so only rounds can end a window there. */
	if (!live->started || !(is_round || recording_is_monotonic(&live->recording)))
		return 0;
	if (live_is_losing(live)) {
		if (intervals->is_overdue || MAX(time, live->round_began) < live->started + end)
			return 0;
		/* Quiet time from before a long loss would make it look less busy. */
		intervals->is_overdue = true;
		/* This record may be the one that follows the loss, so the previous one counts. */
		time = MIN(time, intervals->collector->latest);
		return time >= least ? time - live->started : 0;
	}
	if (!intervals->is_overdue)
		return time >= live->started + end ? edge_before(intervals, time) : 0;
	intervals->is_overdue = false;
	return time - live->started;
}

static bool take_record(void *context, const struct record *record)
{
	struct intervals *intervals = context;
	struct record_sink sink = collector_sink(intervals->collector);
	bool is_round = record->type == RECORD_ROUND;
	uint64_t end = find_end(intervals, is_round ? intervals->live->round_began : record->time,
				is_round);

	if (!intervals->collector->session.dsos.paths.kallsyms_copy)
		copy_kallsyms(intervals->collector);
	if (end && !(show_window(intervals, end) && open_window(intervals)))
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
