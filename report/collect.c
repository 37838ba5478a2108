#include "report/collect.h"

#include <stdlib.h>

#include "base/text.h"
#include "event/process/sleepers.h"
#include "report/import.h"
#include "report/latency/latency.h"
#include "report/names.h"
#include "report/off_cpu.h"
#include "report/prune.h"
#include "report/unsampled.h"
#include "report/upkeep.h"

/* The rest of the budget is for tasks, maps and names, and for making the result. */
enum {
	COUNTS_PERCENT = 40
};

static bool begin_counts(struct collector *collector, struct recording *recording,
			 const struct search_paths *paths)
{
	collector->window = (struct window){ .to = UINT64_MAX };
	collector->aggregator =
		(struct aggregator){ .profile = &collector->profile,
				     .session = &collector->session,
				     .needs_addresses = view_needs_addresses(collector->view) };
	collector->session = (struct session){ 0 };
	if (!profile_init(&collector->profile, collector->budget / 100 * COUNTS_PERCENT) ||
	    !session_init(&collector->session, recording, &collector->profile.strings, paths))
		return false;
	session_limit(&collector->session, collector->budget);
	return true;
}

static void free_counts(struct collector *collector)
{
	session_free(&collector->session);
	profile_free(&collector->profile);
	array_free(&collector->aggregator.backlog);
}

bool collector_init(struct collector *collector, struct recording *recording,
		    const struct view *view, const struct search_paths *paths, uint64_t budget)
{
	*collector = (struct collector){ .view = view,
					 .budget = budget,
					 .stack = malloc(sizeof(struct stack)) };
	return begin_counts(collector, recording, paths) && collector->stack;
}

void collector_free(struct collector *collector)
{
	free_counts(collector);
	array_free(&collector->irq_symbols.ranges);
	kallsyms_copy_free(&collector->kallsyms_copy);
	waits_free(&collector->waits);
	latency_free(collector->latency);
	free(collector->stack);
}

/* Events of a pipe can be announced late. */
static bool add_events(struct collector *collector)
{
	const struct recording *recording = collector->session.recording;
	struct profile *profile = &collector->profile;

	while (profile->events.count < recording->events.count)
		if (!array_push(&profile->events, sizeof(struct totals)))
			return false;
	return true;
}

static struct context context_of(struct collector *collector, struct task *task,
				 const struct record *record, enum activity activity)
{
	struct context context = { record->event, 0, record->pid, record->tid,
				   record->cpu,	  0, activity,	  0 };
	const struct view *view = collector->view;

	if (task)
		context.comm = session_comm(&collector->session, task);
	if (!view_admits(view, &collector->profile, &context))
		return (struct context){ .event = TABLE_NONE };
	if (record->pid != record->tid && view_needs_process(view) &&
	    (task = tasks_get(&collector->session.tasks, record->pid, record->pid)))
		context.process = session_comm(&collector->session, task);
	view_narrow(view, collector->session.recording->off_cpu, &context);
	return context;
}

/* A softirq may run on the way out of an interrupt, so the innermost sign counts. */
static enum activity activity_of(const struct collector *collector, const struct record *record)
{
	const struct stack *stack = collector->stack;
	enum cpu_mode mode = record->misc & MODE_MASK;
	const struct recording *recording = collector->session.recording;
	enum remark remark = remark_in(recording, record->sample.ip, false);

	if (remark == REMARK_BRIEF && !recording->polled)
		return ACTIVITY_ON_CPU;
	if (mode == MODE_USER || mode == MODE_GUEST_USER)
		return ACTIVITY_USER;
	if (remark == REMARK_SOFTIRQ || remark == REMARK_IRQ)
		return remark == REMARK_IRQ ? ACTIVITY_IRQ : ACTIVITY_SOFTIRQ;
	for (uint32_t i = 0; collector->irq_symbols.read && i < stack->depth; i++) {
		enum kernel_context where =
			stack->places[i].object == OBJECT_KERNEL
				? irq_symbols_find(&collector->irq_symbols, stack->places[i].offset)
				: IN_TASK;

		if (where == IN_SOFTIRQ || where == IN_IRQ)
			return where == IN_IRQ ? ACTIVITY_IRQ : ACTIVITY_SOFTIRQ;
	}
	return record->pid ? ACTIVITY_KERNEL : ACTIVITY_IDLE;
}

static void read_irq_symbols(struct collector *collector)
{
	const struct recording *recording = collector->session.recording;
	const struct event_attr *attr = &recording_event(recording, 0)->attr;
	bool by_context = view_has(collector->view, KEY_CONTEXT);

	if (collector->irq_symbols.read || (attr->flags & ATTR_EXCLUDE_KERNEL) ||
	    recording->polled || !(by_context || recording->off_cpu || recording->latency))
		return;
	session_complete(&collector->session);
	by_context &= collector->view->keys.count != 0; /* `diff` has no column for it */
	if (!irq_symbols_read(&collector->irq_symbols, &collector->session.dsos) && by_context)
		warn("cannot tell interrupts from other kernel time without the kernel's symbols; "
		     "run as root, or give --kallsyms FILE or -k VMLINUX");
	else if (by_context && !(attr->sample_type & SAMPLE_CALLCHAIN))
		warn("cannot tell interrupts from other kernel time without call stacks; record with -g");
}

static void count_sample(struct collector *collector, struct task *task,
			 const struct record *record, uint64_t ticks)
{
	struct totals *totals = profile_event(&collector->profile, record->event);
	enum activity activity = activity_of(collector, record);
	struct location keys[STACK_LIMIT + 1];
	struct counted counted = { context_of(collector, task, record, activity),
				   stack_keys(collector->stack, 0, keys), ticks,
				   ticks * MAX(record->sample.period, 1) };

	totals_add(totals, &counted, collector->stack->end);
	if (activity == ACTIVITY_ON_CPU)
		totals->unsampled += counted.weight;
	else if (activity != ACTIVITY_USER)
		*(activity == ACTIVITY_IDLE ? &totals->idle : &totals->kernel) += counted.weight;
	if (!view_needs_stacks(collector->view))
		counted.depth = 1;
	if (counted.context.event != TABLE_NONE)
		aggregator_add(&collector->aggregator, &counted, keys);
}

static void take_sample(struct collector *collector, const struct record *record, uint64_t ticks)
{
	struct task *task = tasks_get(&collector->session.tasks, record->pid, record->tid);
	bool is_switch = recording_is_switch(collector->session.recording, record->event);
	const struct view *view = collector->view;

	/* A wait that began before the window may reach into it. */
	if (!window_admits(&collector->window, &view->time, record->time) && !is_switch)
		return;
	read_irq_symbols(collector);
	/* Even a view without callers tells how many stacks are cut. */
	stack_of_sample(collector->stack, &collector->session, task, record, true);
	if (is_switch && collector->session.recording->polled &&
	    (record->misc & MISC_SWITCH_PREEMPTED))
		off_cpu_count(collector, record,
			      context_of(collector, task, record, ACTIVITY_PREEMPTED));
	else if (is_switch)
		off_cpu_leave(collector, task, record,
			      context_of(collector, task, record, ACTIVITY_OFF_CPU));
	else if (collector->latency)
		latency_sample(collector, record, activity_of(collector, record));
	else
		count_sample(collector, task, record, ticks);
}

/* With time off the CPU, switches are lost too, and the length of the gap says more. */
static void take_loss(struct collector *collector, const struct record *record)
{
	struct session *session = &collector->session;
	const struct view *view = collector->view;
	uint64_t before = session_lost(session);

	session_update(session, record);
	if (!session->recording->off_cpu &&
	    (!view->time.kind ||
	     (record->time && window_admits(&collector->window, &view->time, record->time))))
		unsampled_add_lost(&collector->aggregator, view, record->cpu,
				   session_lost(session) - before);
}

static uint32_t detail_of(const struct collector *collector, bool has_stacks)
{
	uint32_t detail = view_detail(collector->view, has_stacks);

	/* The list of waits names functions, whatever the rows are. */
	if (collector->latency || collector->profile.delays.coverage)
		return (detail | DETAIL_SYMBOLS) & ~(uint32_t)DETAIL_SYMBOLS_FOR_LINES;
	return detail;
}

/* A file that is let go may never be seen again, so its addresses are named first. */
static void end_round(struct collector *collector)
{
	struct session *session = &collector->session;
	bool has_stacks = false;

	aggregator_step(&collector->aggregator);
	if (!upkeep_round(session))
		return;
	while (aggregator_step(&collector->aggregator))
		;
	for (uint32_t i = 0; i < session->recording->events.count; i++)
		has_stacks |= (recording_event(session->recording, i)->attr.sample_type &
			       SAMPLE_CALLCHAIN) != 0;
	session_complete(session);
	names_attach_leaving(&collector->profile, &session->dsos, detail_of(collector, has_stacks));
	upkeep_let_go(session);
}

static bool take_record(void *context, const struct record *record)
{
	struct collector *collector = context;
	uint64_t ticks;

	if (!add_events(collector))
		return false;
	/* Before sampling starts, as it takes long enough to overflow a ring. */
	if (collector->session.recording->live)
		read_irq_symbols(collector);
	collector->latest = MAX(collector->latest, record->time);
	coverage_note(&collector->coverage, collector->session.recording, record);
	if (collector->session.recording->latency && latency_takes(collector, record))
		return true;
	ticks = off_cpu_update(collector, record);
	if (record->type == RECORD_SAMPLE)
		take_sample(collector, record, ticks);
	else if (record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES)
		take_loss(collector, record);
	else if (record->type == RECORD_ROUND)
		end_round(collector);
	else
		session_update(&collector->session, record);
	return true;
}

struct record_sink collector_sink(struct collector *collector)
{
	return (struct record_sink){ take_record, collector };
}

static bool take_totals(struct collector *collector)
{
	const struct recording *recording = collector->session.recording;
	struct profile *profile = &collector->profile;

	if (!add_events(collector))
		return false;
	off_cpu_settle(collector, collector->latest);
	if (collector->view->time.kind && collector->window.began) {
		const struct window *window = &collector->window;

		profile->window_from = MAX(window->from, window->first) - window->first;
		profile->window_to =
			MAX(MAX(MIN(window->to, collector->latest), window->first) - window->first,
			    profile->window_from + 1);
	}
	profile->duration = profile->window_to ? profile->window_to - profile->window_from
					       : coverage_duration(&collector->coverage, recording);
	while (aggregator_step(&collector->aggregator))
		;
	unwinder_free(&collector->session.unwinder);
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording_event(recording, i);

		profile_event(profile, i)->name = event->name;
		profile_event(profile, i)->is_clock = attr_is_clock(&event->attr);
		profile->has_stacks |= (event->attr.sample_type & SAMPLE_CALLCHAIN) != 0;
	}
	/* The unit is that of the first event, and folded counts are of the main one. */
	profile->count_unit =
		view_main_event(profile) && !recording->off_cpu ? 0 : recording->count_unit;
	profile->lost = session_lost(&collector->session);
	profile->throttles = collector->session.throttles;
	session_complete(&collector->session);
	return !recording->latency || latency_finish(collector);
}

bool collector_finish(struct collector *collector)
{
	struct profile *profile = &collector->profile;
	struct dsos *dsos = &collector->session.dsos;
	uint32_t detail;

	if (!collector->imported && !take_totals(collector))
		return false;
	dsos->shows_progress = collector->session.recording->shows_progress;
	profile_settle(profile);
	detail = detail_of(collector, profile->has_stacks);
	if (collector->imported ? !import_names(profile, dsos, detail)
				: !names_attach(profile, dsos, MARKER_COUNT, detail))
		return false;
	if (!view_shows_addresses(collector->view) && !(profile->detail & DETAIL_PATHS))
		prune_alike(profile);
	profile_settle(profile);
	return true;
}

bool collector_restart(struct collector *collector)
{
	struct aggregator *aggregator = &collector->aggregator;

	if (add_events(collector))
		off_cpu_settle(collector, collector->latest);
	array_free(&aggregator->backlog);
	*aggregator = (struct aggregator){ .profile = aggregator->profile,
					   .session = aggregator->session,
					   .needs_addresses = aggregator->needs_addresses };
	session_restart(&collector->session);
	latency_restart(collector->latency, false);
	return profile_restart(&collector->profile) && add_events(collector);
}

/* The stacks of OLD mean nothing in a new profile, so /proc says where each thread waits. */
static void resume_waits(struct collector *collector, const struct waits *old)
{
	struct array extents = { 0 };
	uint32_t pid = 0;

	for (struct wait *again, *wait = waits_from(old, 0); wait;
	     wait = waits_from(old, wait->tid + 1ULL)) {
		if (wait->pid != pid)
			sleepers_read_extents(pid = wait->pid, &extents);
		sleeper_describe(collector->session.recording, wait->pid, wait->tid, &extents,
				 collector_sink(collector));
		if ((again = waits_find(&collector->waits, wait->tid)))
			again->since = wait->since;
	}
	array_free(&extents);
}

/* What one profile of a live capture leaves to the next. */
struct legacy {
	struct tasks tasks;
	struct strings names; /* of those tasks */
	struct waits waits;
	uint64_t time;
};

static void take_legacy(struct collector *collector, struct legacy *legacy)
{
	*legacy = (struct legacy){ collector->session.tasks, collector->profile.strings,
				   collector->waits, collector->latest };
	legacy->tasks.names = &legacy->names;
	collector->session.tasks = (struct tasks){ 0 };
	collector->profile.strings = (struct strings){ 0 };
	collector->waits = (struct waits){ 0 };
}

bool collector_renew(struct collector *collector)
{
	struct recording *recording = collector->session.recording;
	struct search_paths paths = collector->session.dsos.paths;
	struct legacy legacy;
	bool ok;

	take_legacy(collector, &legacy);
	latency_restart(collector->latency, true);
	free_counts(collector);
	ok = begin_counts(collector, recording, &paths);
	if (ok) {
		tasks_inherit(&collector->session.tasks, &legacy.tasks, legacy.time);
		resume_waits(collector, &legacy.waits);
	}
	collector->latest = legacy.time;
	waits_free(&legacy.waits);
	tasks_free(&legacy.tasks);
	strings_free(&legacy.names);
	return ok;
}
