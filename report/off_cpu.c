#include "report/off_cpu.h"

#include "report/unsampled.h"

enum {
	LEAST_BRIEF = 8 /* periods that are worth a row */
};

static uint64_t sampling_period(const struct recording *recording)
{
	return attr_period(&recording_event(recording, 0)->attr);
}

static bool is_in_window(const struct collector *collector, const struct record *record)
{
	return record->time >= collector->window.from && record->time < collector->window.to;
}

static void count_lost(struct collector *collector, uint32_t cpu, enum activity activity,
		       uint64_t time)
{
	unsampled_add(&collector->aggregator, collector->view, REMARK_LOST,
		      (struct context){ .cpu = cpu, .activity = activity }, time);
}

/* The time since WAIT was last counted in which records were lost. A gap may be older than it. */
static uint64_t take_unseen(const struct waits *waits, struct wait *wait)
{
	uint64_t told = waits->unseen - wait->unseen;

	wait->unseen = waits->unseen;
	return MIN(told, waits->gap_end - MIN(wait->since, waits->gap_end));
}

/* Time becomes samples at the clock's rate. What is left over goes to the next wait. */
static void count_until(struct collector *collector, struct wait *wait, uint64_t time)
{
	uint64_t from = MAX(wait->since, collector->window.from),
		 to = MIN(time, collector->window.to);
	uint64_t period = sampling_period(collector->session.recording);
	struct totals *totals = profile_event(&collector->profile, 0);
	uint64_t unseen = take_unseen(&collector->waits, wait);
	struct counted counted = { wait->context, wait->depth, 0, to - from - unseen };

	wait->since = MAX(wait->since, time);
	count_lost(collector, wait->context.cpu, ACTIVITY_OFF_CPU, unseen);
	if (to <= from || to - from <= unseen)
		return;
	counted.samples = (totals->off_cpu + counted.weight) / period - totals->off_cpu / period;
	totals->off_cpu += counted.weight;
	totals_add(totals, &counted, wait->end);
	if (counted.context.event != TABLE_NONE)
		aggregator_add(&collector->aggregator, &counted, wait->keys);
}

/* Every such stack ends in the scheduler; what called that says why the thread waits. */
static uint32_t first_outside_scheduler(const struct collector *collector)
{
	const struct stack *stack = collector->stack;
	uint32_t first = 0;

	while (first + 1 < stack->depth && stack->places[first].object == OBJECT_KERNEL &&
	       irq_symbols_find(&collector->irq_symbols, stack->places[first].offset) ==
		       IN_SCHEDULER)
		first++;
	return first;
}

void off_cpu_leave(struct collector *collector, const struct task *task,
		   const struct record *record, struct context context)
{
	struct wait *wait;

	/* A kernel thread, which has no maps, sleeps because it has nothing to do. */
	if (!task || !task->tid || task->exit_slot || !task->process->maps.root)
		return;
	wait = waits_add(&collector->waits, task->tid, collector->stack,
			 first_outside_scheduler(collector));
	if (!wait)
		return;
	wait->pid = record->pid;
	wait->since = record->time;
	wait->unseen = collector->waits.unseen;
	wait->uncounted = collector->waits.uncounted;
	wait->context = context;
	if (context.event != TABLE_NONE)
		wait->context.event = 0;
}

void off_cpu_count(struct collector *collector, const struct record *record, struct context context)
{
	struct totals *totals = profile_event(&collector->profile, 0);
	struct location keys[STACK_LIMIT + 1];
	struct counted counted = { context, stack_keys(collector->stack, 0, keys), 1,
				   record->sample.period };

	if (!is_in_window(collector, record))
		return;
	totals->off_cpu += counted.weight;
	totals_add(totals, &counted, collector->stack->end);
	counted.context.event = 0;
	if (context.event != TABLE_NONE)
		aggregator_add(&collector->aggregator, &counted, keys);
}

/* While a ring was full, any thread may have run, so that time is lost to each of them. */
static void note_gap(struct collector *collector, const struct heard *last,
		     const struct record *record)
{
	uint64_t from = MAX(last->time, collector->window.from);
	uint64_t to = MAX(from, MIN(record->time, collector->window.to));
	struct waits *waits = &collector->waits;

	if (last->counted)
		count_lost(collector, record->cpu, ACTIVITY_ON_CPU, to - from);
	from = MAX(from, waits->gap_end);
	waits->gap_end = MAX(from, to);
	waits->unseen += waits->gap_end - from;
}

/*
 * Gives the ticks that have been due on RECORD's CPU, if it is known that its thread ran on.
 * A thread that arrives with RECORD brings the time UNCOUNTED along.
 */
static uint64_t follow_cpu(struct collector *collector, const struct record *record, bool runs,
			   int64_t uncounted)
{
	struct waits *waits = &collector->waits;
	struct heard *heard = &waits->heard[record->cpu % ARRAY_SIZE(waits->heard)], last = *heard;
	uint64_t period = sampling_period(collector->session.recording), ticks;

	waits->uncounted = 0;
	if (record->time <= last.time)
		return 1;
	*heard = (struct heard){ record->time, runs ? record->time - (uint64_t)uncounted : 0,
				 record->tid };
	if (last.time && record->type == RECORD_LOST)
		note_gap(collector, &last, record);
	if (record->type != RECORD_SAMPLE || !last.counted || last.tid != record->tid)
		return 1;
	if (!runs) {
		waits->uncounted = (int64_t)(record->time - last.counted);
		return 1;
	}
	ticks = MAX((record->time - MIN(last.counted, record->time)) / period, 1);
	heard->counted = last.counted + ticks * period;
	return ticks;
}

/* A thread's own clock ends with it, part of the way to its next tick. */
static void note_exit(struct collector *collector, const struct record *record)
{
	const struct recording *recording = collector->session.recording;
	struct waits *waits = &collector->waits;
	struct heard *heard = &waits->heard[record->cpu % ARRAY_SIZE(waits->heard)];

	if (!(recording_event(recording, 0)->attr.flags & ATTR_INHERIT) || !heard->counted ||
	    heard->tid != record->tid)
		return;
	if (is_in_window(collector, record))
		waits->brief += record->time - MIN(heard->counted, record->time);
	heard->counted = 0;
	if (waits->brief < LEAST_BRIEF * sampling_period(recording))
		return;
	unsampled_add(&collector->aggregator, collector->view, REMARK_BRIEF,
		      (struct context){ .cpu = record->cpu }, waits->brief);
	waits->brief = 0;
}

/* Gives the uncounted time of a thread that arrives. */
static int64_t update_wait(struct collector *collector, const struct record *record, bool is_switch)
{
	struct wait *wait = waits_find(&collector->waits, record->tid);
	int64_t uncounted = 0;

	if (!wait)
		return 0;
	if (is_switch && (record->misc & MISC_SWITCH_OUT)) {
		if (record->misc & MISC_SWITCH_PREEMPTED)
			wait->context.activity = ACTIVITY_PREEMPTED;
		return 0;
	}
	/* If it is seen running without a switch, that was lost, and when it came is unknown. */
	if (is_switch) {
		count_until(collector, wait, record->time);
		uncounted = wait->uncounted;
	} else {
		count_lost(collector, record->cpu, ACTIVITY_OFF_CPU,
			   take_unseen(&collector->waits, wait));
	}
	waits_remove(&collector->waits, wait);
	return uncounted;
}

uint64_t off_cpu_update(struct collector *collector, const struct record *record)
{
	const struct recording *recording = collector->session.recording;
	bool is_switch = record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE;
	bool is_sample = record->type == RECORD_SAMPLE;
	bool runs = is_switch ? !(record->misc & MISC_SWITCH_OUT) : is_sample && !record->event;
	int64_t uncounted = 0;

	if (!recording->off_cpu)
		return 1;
	/* The stack of a switch is taken even outside the window. */
	collector->profile.unwound +=
		is_sample && (record->event || is_in_window(collector, record));
	/* A polled sample may tell of time from before the thread fell asleep. */
	if (is_switch || (is_sample && !recording->polled) || record->type == RECORD_EXIT)
		uncounted = update_wait(collector, record, is_switch);
	if (record->type == RECORD_EXIT && !recording->polled)
		note_exit(collector, record);
	/* Tasks and maps come through another ring, which says nothing of gaps in this one. */
	if (recording->polled || !(is_switch || is_sample || record->type == RECORD_LOST))
		return 1;
	return follow_cpu(collector, record, runs, uncounted);
}

void off_cpu_settle(struct collector *collector, uint64_t time)
{
	for (struct wait *wait = waits_from(&collector->waits, 0); wait;
	     wait = waits_from(&collector->waits, wait->tid + 1ULL))
		count_until(collector, wait, time);
}
