#include "report/latency/latency.h"

#include <stdlib.h>
#include <string.h>

#include "event/trace/sched.h"
#include "report/latency/waiters.h"
#include "report/latency/worst.h"

enum {
	BUDGET_PART = 8, /* for the histories, and as much for the histograms */
	SLICE_BYTES = sizeof(struct slice) + SLICE_DEPTH * sizeof(struct location),
	FEWEST_SLICES = 64,
	MOST_SLICES = 2048,
	MOST_HISTOGRAMS = 4096
};

struct cpu {
	uint32_t number;
	uint32_t waiting; /* threads of the target, in its queue */
	uint32_t running; /* the thread that has it; NO_PID if unknown */
	struct history history;
};

struct latency {
	struct collector *collector;
	struct sched_layout layout;
	struct table cpus;
	struct waiters waiters;
	struct worst worst;
	uint64_t latest; /* the time of a switch, wake-up or sample */
	uint64_t gaps, unwound;
};

static struct latency *latency_of(struct collector *collector)
{
	struct latency *latency = collector->latency;

	if (latency || !(latency = calloc(1, sizeof(*latency))))
		return latency;
	latency->collector = collector;
	latency->cpus = TABLE_OF(struct cpu, waiting);
	latency->waiters.histograms_left = (uint32_t)MIN(
		collector->budget / BUDGET_PART / sizeof(struct histogram), MOST_HISTOGRAMS);
	return collector->latency = latency;
}

static const struct recording *recording_of(const struct latency *latency)
{
	return latency->collector->session.recording;
}

static bool has_wake_ups(const struct latency *latency)
{
	return recording_of(latency)->events.count > SWITCH_EVENT + 1;
}

/* NULL without memory. The next call may move it. */
static struct cpu *cpu_of(struct latency *latency, uint32_t number)
{
	const struct recording *recording = recording_of(latency);
	struct cpu *cpu = table_get(&latency->cpus, &number);
	uint64_t slices;

	if (!cpu || cpu->history.capacity)
		return cpu;
	slices = latency->collector->budget / BUDGET_PART / SLICE_BYTES /
		 MAX(recording->online_cpus, latency->cpus.count);
	cpu->running = NO_PID;
	cpu->history.capacity = (uint32_t)MAX(MIN(slices, MOST_SLICES), FEWEST_SLICES);
	cpu->history.period = attr_period(&recording_event(recording, 0)->attr);
	return cpu;
}

/* Without tracepoints we may be in a container, where all that lies outside has the number 0. */
static struct runner runner_of(const struct latency *latency, uint32_t tid)
{
	struct session *session = &latency->collector->session;
	struct task *task = tid != NO_PID && (tid || has_wake_ups(latency))
				    ? tasks_get(&session->tasks, NO_PID, tid)
				    : NULL;
	struct runner runner = { NO_PID, NO_PID, "[unknown]" };

	if (!task)
		return runner;
	runner.pid = task->process->pid;
	runner.tid = tid;
	strncpy(runner.comm, strings_get(session->tasks.names, session_comm(session, task)),
		COMM_SIZE - 1);
	return runner;
}

/* The thread on CPU has had it up to TIME. */
static void note_turn(const struct latency *latency, struct cpu *cpu, uint64_t time)
{
	if (cpu->waiting)
		history_add(&cpu->history,
			    &(struct slice){ .until = time,
					     .runner = runner_of(latency, cpu->running) });
}

static void drop_wait(struct latency *latency, struct waiter *waiter)
{
	if (waiter && waiter->wait.at) {
		cpu_of(latency, waiter->wait.cpu)->waiting--;
		waiter->wait.at = 0;
	}
}

static void begin_wait(struct latency *latency, uint32_t tid, struct delay wait)
{
	bool of_all = recording_of(latency)->latency == LATENCY_OF_ALL;
	struct waiter *waiter = of_all && tid && tid != NO_PID
					? waiters_get(&latency->waiters, tid)
					: waiters_find(&latency->waiters, tid);
	struct cpu *cpu;

	/* One that was preempted on its way to sleep is woken in the queue, and waits on. */
	if (!waiter || waiter->is_marked == of_all ||
	    (waiter->wait.at && waiter->wait.was_preempted))
		return;
	drop_wait(latency, waiter);
	if (wait.at && (cpu = cpu_of(latency, wait.cpu))) {
		waiter->wait = wait;
		cpu->waiting++;
	}
}

/* Gives the wait its length, and lists it if it is among the worst. False if it is filtered out. */
static bool weigh_wait(struct latency *latency, struct waiter *waiter, uint64_t time)
{
	struct collector *collector = latency->collector;
	struct runner who = runner_of(latency, waiter->who.tid);
	struct context context = { .pid = who.pid, .tid = who.tid, .cpu = waiter->wait.cpu };

	if (collector->view->comms)
		context.comm = strings_add(&collector->profile.strings, who.comm);
	if (time < waiter->wait.at || who.tid != waiter->who.tid ||
	    !window_admits(&collector->window, &collector->view->time, time) ||
	    !view_admits(collector->view, &collector->profile, &context))
		return false;
	waiter->who = who;
	waiter->wait.length = time - waiter->wait.at;
	if (worst_admits(&latency->worst, waiter->wait.length)) {
		struct cpu *cpu = cpu_of(latency, waiter->wait.cpu);

		note_turn(latency, cpu, time);
		worst_add(&latency->worst, &waiter->wait, &who, &cpu->history, &collector->profile);
	}
	return true;
}

static void take_change(struct latency *latency, const struct record *record,
			const struct sched_change *change)
{
	struct waiter *arriving = waiters_find(&latency->waiters, change->arriving);
	struct cpu *cpu;

	if (change->woken != NO_PID) {
		begin_wait(latency, change->woken,
			   (struct delay){ .at = record->time, .cpu = change->woken_cpu });
		return;
	}
	if (change->leaving != NO_PID && (cpu = cpu_of(latency, record->cpu))) {
		cpu->running = change->leaving;
		note_turn(latency, cpu, record->time);
	}
	/* It may have been woken while it still ran. */
	drop_wait(latency, waiters_find(&latency->waiters, change->leaving));
	if (change->is_preempted)
		begin_wait(latency, change->leaving,
			   (struct delay){
				   .at = record->time, .cpu = record->cpu, .was_preempted = true });
	if (arriving && arriving->wait.at && weigh_wait(latency, arriving, record->time))
		waiters_count(&latency->waiters, arriving);
	drop_wait(latency, arriving);
	if (change->arriving != NO_PID && (cpu = cpu_of(latency, record->cpu)))
		cpu->running = change->arriving;
}

static void take_gap(struct latency *latency)
{
	latency->gaps++;
	for (struct waiter *waiter = waiters_from(&latency->waiters, 0); waiter;
	     waiter = waiters_from(&latency->waiters, waiter->who.tid + 1ULL))
		drop_wait(latency, waiter);
	for (uint32_t i = 0; i < latency->cpus.count; i++)
		((struct cpu *)table_at(&latency->cpus, i))->running = NO_PID;
}

static void remove_waiter(struct latency *latency, struct waiter *waiter)
{
	drop_wait(latency, waiter);
	if (waiter)
		waiters_remove(&latency->waiters, waiter);
}

static void follow_task(struct latency *latency, const struct record *record)
{
	struct waiters *waiters = &latency->waiters;
	struct waiter *waiter = waiters_find(waiters, record->tid);
	bool marks = record->type == RECORD_COMM && record->event == SWITCH_EVENT;

	if (record->type == RECORD_EXIT && waiter) {
		remove_waiter(latency, waiters_exit(waiters, waiter));
	} else if (record->type == RECORD_FORK) {
		remove_waiter(latency, waiter);
		marks = recording_of(latency)->latency == LATENCY_OF_FAMILIES &&
			waiters_find(waiters, record->parent.tid);
	}
	if (marks && record->tid && record->tid != NO_PID &&
	    (waiter = waiters_get(waiters, record->tid)))
		waiter->is_marked = true;
}

/* True if a thread waits for the sample's CPU. */
static bool note_tick(struct latency *latency, const struct record *record)
{
	struct cpu *cpu;

	/* Whatever its records said, a thread that runs is not waiting. */
	drop_wait(latency, waiters_find(&latency->waiters, record->tid));
	cpu = cpu_of(latency, record->cpu);
	if (cpu && record->tid != NO_PID)
		cpu->running = record->tid;
	return cpu && cpu->waiting;
}

/* The next sample must not stand for the time of those that were lost. */
static void note_lost_ticks(struct latency *latency, const struct record *record)
{
	struct cpu *cpu = cpu_of(latency, record->cpu);

	session_update(&latency->collector->session, record);
	if (cpu && record->time)
		note_turn(latency, cpu, record->time);
}

bool latency_takes(struct collector *collector, const struct record *record)
{
	struct latency *latency = latency_of(collector);
	bool is_loss = record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES;
	struct sched_change change;

	if (!latency)
		return true;
	if (is_loss) {
		if (record->event)
			take_gap(latency);
		else
			note_lost_ticks(latency, record);
		return true;
	}
	if (record->type != RECORD_SAMPLE && record->type != RECORD_SWITCH_CPU_WIDE) {
		follow_task(latency, record);
		return false;
	}
	latency->latest = MAX(latency->latest, record->time);
	window_admits(&collector->window, &collector->view->time, record->time);
	if (record->type == RECORD_SAMPLE && !record->event)
		return !note_tick(latency, record);
	if (sched_decode(&latency->layout, recording_of(latency), record, &change))
		take_change(latency, record, &change);
	else
		take_gap(latency);
	return true;
}

void latency_sample(struct collector *collector, const struct record *record,
		    enum activity activity)
{
	struct latency *latency = collector->latency;
	struct cpu *cpu = cpu_of(latency, record->cpu);
	struct location keys[STACK_LIMIT + 1];
	struct slice slice = { .until = record->time,
			       .sampled_at = record->time,
			       .runner = runner_of(latency, cpu->running),
			       .activity = activity,
			       .samples = 1,
			       .depth = stack_keys(collector->stack, 0, keys),
			       .keys = keys };

	if (slice.depth > SLICE_DEPTH) {
		slice.depth = SLICE_DEPTH;
		keys[SLICE_DEPTH - 1] = (struct location){ MARKER_CUT, 0, GRAIN_MARKER, 0 };
	}
	if (activity == ACTIVITY_IDLE && slice.runner.tid)
		slice.activity = ACTIVITY_KERNEL;
	latency->unwound++;
	history_add(&cpu->history, &slice);
}

/* A thread that starves must not be missing just because its wait never ended. */
static void list_open_waits(struct latency *latency)
{
	for (struct waiter *waiter = waiters_from(&latency->waiters, 0); waiter;
	     waiter = waiters_from(&latency->waiters, waiter->who.tid + 1ULL)) {
		struct delay *wait = &waiter->wait;

		if (!wait->at ||
		    latency->latest - wait->at < cpu_of(latency, wait->cpu)->history.period)
			continue;
		wait->is_open = true;
		weigh_wait(latency, waiter, latency->latest);
		wait->is_open = false;
	}
}

bool latency_finish(struct collector *collector)
{
	struct latency *latency = latency_of(collector);
	struct profile *profile = &collector->profile;

	if (!latency)
		return false;
	list_open_waits(latency);
	profile->delays.coverage = has_wake_ups(latency) ? DELAYS_ALL : DELAYS_OF_PREEMPTION;
	profile->delays.gaps = latency->gaps;
	profile->unwound = latency->unwound;
	profile->count_unit = NS_PER_US;
	if (!waiters_report(&latency->waiters, profile) ||
	    !worst_report(&latency->worst, &collector->aggregator))
		return false;
	while (aggregator_step(&collector->aggregator))
		;
	return true;
}

void latency_restart(struct latency *latency, bool forgotten)
{
	if (!latency)
		return;
	latency->gaps = latency->unwound = 0;
	waiters_restart(&latency->waiters);
	worst_free(&latency->worst);
	for (uint32_t i = 0; forgotten && i < latency->cpus.count; i++)
		history_forget_stacks(&((struct cpu *)table_at(&latency->cpus, i))->history);
}

void latency_free(struct latency *latency)
{
	if (!latency)
		return;
	waiters_free(&latency->waiters);
	worst_free(&latency->worst);
	for (uint32_t i = 0; i < latency->cpus.count; i++)
		history_free(&((struct cpu *)table_at(&latency->cpus, i))->history);
	table_free(&latency->cpus);
	free(latency);
}
