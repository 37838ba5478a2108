#include "event/perf/shortfall.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/process/task_stat.h"
#include "event/remarks.h"

/* At our niceness, ordinary tasks do not keep us waiting so long. */
#define STARVED_FOR (200 * NS_PER_MS)

/* A wait counts towards that for one or two of these. */
#define WAIT_PERIOD NS_PER_SECOND

enum {
	LEAST_EXITS = 8 /* fewer miss too little to be worth a row */
};

void shortfall_init(struct shortfall *shortfall, struct cpu_events *events, struct record_sink sink)
{
	const struct event_attr *attr = &recording_event(events->recording, 0)->attr;

	*shortfall = (struct shortfall){ events, sink,
					 .period = attr_is_clock(attr) ? attr_period(attr) : 0 };
}

/* Off the CPU, the records of switches tell how long each thread ran. */
static bool misses_brief_tasks(const struct shortfall *shortfall)
{
	const struct cpu_events *events = shortfall->events;

	return shortfall->period && !events->wide && !events->scope->whole_cpus &&
	       events->scope->inherit && !events->recording->off_cpu;
}

bool shortfall_note(struct shortfall *shortfall, struct channel *from, const struct record *record)
{
	if (record->type == RECORD_SAMPLE && !record->event) {
		from->accounted += shortfall->period;
	} else if (record->type == RECORD_EXIT) {
		shortfall->exits += shortfall->events->enabled && misses_brief_tasks(shortfall);
	} else if (record->type == RECORD_LOST && shortfall->events->wide) {
		from->lost += record->lost;
		return false;
	} else if (record->type == RECORD_LOST) {
		from->accounted += record->lost * shortfall->period;
	}
	return true;
}

/* The whole periods that the scope has run on the CPU without a sample, since the last call. */
static uint64_t take_missed(const struct shortfall *shortfall, struct channel *samples)
{
	uint64_t time = channel_time(samples - 1);
	uint64_t missed = (time - MIN(time, samples->accounted)) / shortfall->period;

	samples->accounted += missed * shortfall->period;
	return missed;
}

/* The ring has counted other tasks' samples too. */
static void tell_lost(const struct shortfall *shortfall, struct channel *samples,
		      struct record record)
{
	uint64_t missed = take_missed(shortfall, samples);

	record.type = RECORD_LOST;
	record.lost = MIN(missed, samples->lost);
	samples->lost = 0;
	/* The ring may tell of the rest only in the next round. */
	samples->accounted -= (missed - record.lost) * shortfall->period;
	if (record.lost)
		shortfall->sink.take(shortfall->sink.context, &record);
}

/* A task misses less than a period by ending. More than that is kernel time that was left out. */
static void tell_brief(struct shortfall *shortfall, struct channel *samples, struct record record)
{
	record.type = RECORD_SAMPLE;
	record.misc = MODE_KERNEL; /* only there does perf find a remark's name */
	record.sample =
		(struct sample){ remark_address(REMARK_BRIEF), .period = shortfall->period };
	for (uint64_t missed = take_missed(shortfall, samples); missed && shortfall->exits;
	     missed--) {
		shortfall->sink.take(shortfall->sink.context, &record);
		shortfall->exits--;
	}
}

void shortfall_settle(struct shortfall *shortfall, uint64_t time)
{
	const struct cpu_events *events = shortfall->events;
	const struct scope_thread *first = events->scope->threads.items;
	bool has_brief = shortfall->exits >= LEAST_EXITS;

	if (has_brief && !shortfall->has_told)
		remark_announce(REMARK_BRIEF, shortfall->sink);
	shortfall->has_told |= has_brief;
	for (uint32_t i = 1; i < events->channels.count; i += 2) {
		struct channel *samples = channel_at(events, i);
		struct record record = { .cpu = samples->cpu, .time = time };

		if (!samples->lost && !(has_brief && samples->fds.count))
			continue;
		record.pid = record.tid = first->pid;
		record.id = recording_first_id(events->recording, 0);
		if (samples->lost)
			tell_lost(shortfall, samples, record);
		else
			tell_brief(shortfall, samples, record);
	}
	if (has_brief)
		shortfall->exits = 0;
}

/* It stays 0 if the kernel does not count it. */
static void read_run_delay(struct shortfall *shortfall)
{
	uint64_t run_time;
	char text[64];
	const char *rest = text;

	if (procfs_read((uint32_t)getpid(), "schedstat", text, sizeof(text)) &&
	    scan_decimal(&rest, &run_time) && skip_prefix(&rest, " "))
		scan_decimal(&rest, &shortfall->run_delay);
}

void shortfall_forget_old_waits(struct shortfall *shortfall, uint64_t now)
{
	if (now < shortfall->forget_at)
		return;
	shortfall->forget_at = now + WAIT_PERIOD;
	shortfall->forgotten_delay = shortfall->run_delay;
	read_run_delay(shortfall);
}

/*
 * A majority vote. The last sample does not tell: a kernel thread's has no copy of the stack, and
 * still fits long after the others have ceased to.
 */
void shortfall_note_filler(struct channel *from, const struct record *sample)
{
	uint32_t size = (uint32_t)sample->bytes.size;

	if (sample->tid == from->filler) {
		from->filler_lead += size;
	} else if (size <= from->filler_lead) {
		from->filler_lead -= size;
	} else {
		from->filler = sample->tid;
		from->filler_lead = size - from->filler_lead;
	}
}

void shortfall_find_cause(struct shortfall *shortfall)
{
	const struct cpu_events *events = shortfall->events;
	struct recording *recording = events->recording;
	struct task_stat stat;
	uint32_t rank = 0;
	uint64_t delay;

	read_run_delay(shortfall);
	delay = shortfall->run_delay - shortfall->forgotten_delay;
	shortfall->forgotten_delay = shortfall->run_delay;
	for (uint32_t i = 1; i < events->channels.count; i += 2) {
		struct channel *samples = channel_at(events, i);

		if (samples->filler && task_stat_get(samples->filler, samples->filler, &stat))
			rank = MAX(rank, stat.rank);
		samples->filler = samples->filler_lead = 0;
	}
	/* A real-time task can also fill a ring while we run elsewhere, or have ended by now. */
	if (recording->starved || (shortfall->run_delay ? delay < STARVED_FOR : !rank))
		return;
	recording->starved = true;
	warn("samples were lost while %s kept prof from the CPU; run it with --realtime %u",
	     rank ? "a real-time task" : "other tasks",
	     rank ? MIN(rank + 1, HIGHEST_PRIORITY) : HIGHEST_PRIORITY);
}
