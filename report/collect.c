#include "report/collect.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/import.h"
#include "report/names.h"
#include "report/prune.h"

/* The rest of the budget is for tasks, maps and names, and for making the result. */
enum {
	COUNTS_PERCENT = 40
};

bool collector_init(struct collector *collector, struct recording *recording,
		    const struct view *view, const struct search_paths *paths, uint64_t budget)
{
	*collector = (struct collector){ .view = view, .stack = malloc(sizeof(struct stack)) };
	collector->counter = (struct counter){ .profile = &collector->profile,
					       .session = &collector->session,
					       .needs_addresses = view_needs_addresses(view) };
	return profile_init(&collector->profile, budget / 100 * COUNTS_PERCENT) &&
	       session_init(&collector->session, recording, &collector->profile.strings, paths) &&
	       collector->stack;
}

void collector_free(struct collector *collector)
{
	session_free(&collector->session);
	profile_free(&collector->profile);
	array_free(&collector->counter.backlog);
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
				 const struct record *record)
{
	struct context context = { record->event, 0, record->pid, record->tid, record->cpu, 0 };
	const struct view *view = collector->view;

	if (task)
		context.comm = session_comm(&collector->session, task);
	if (!view_admits(view, &collector->profile, &context))
		return (struct context){ .event = TABLE_NONE };
	if (record->pid != record->tid &&
	    (view_is_by_process(view) || view->format == FORMAT_PPROF) &&
	    (task = tasks_get(&collector->session.tasks, record->pid, record->pid)))
		context.process = session_comm(&collector->session, task);
	view_narrow(view, &context);
	return context;
}

static void take_sample(struct collector *collector, const struct record *record)
{
	struct totals *totals = profile_event(&collector->profile, record->event);
	struct task *task = tasks_get(&collector->session.tasks, record->pid, record->tid);
	enum cpu_mode mode = record->misc & MODE_MASK;
	uint64_t weight = MAX(record->sample.period, 1);
	struct context context;

	totals->samples++;
	totals->weight += weight;
	if (mode != MODE_USER && mode != MODE_GUEST_USER)
		*(record->pid ? &totals->kernel : &totals->idle) += weight;
	stack_of_sample(collector->stack, &collector->session, task, record,
			view_needs_stacks(collector->view));
	totals->cut += collector->stack->end ? weight : 0;
	totals->cut_by_copy += collector->stack->end == STACK_COPY_ENDS ? weight : 0;
	context = context_of(collector, task, record);
	if (context.event != TABLE_NONE)
		counter_add(&collector->counter, (struct counted){ context, 0, 1, weight },
			    collector->stack);
}

static bool take_record(void *context, const struct record *record)
{
	struct collector *collector = context;

	if (record->type == RECORD_ROUND)
		counter_step(&collector->counter);
	if (record->type != RECORD_SAMPLE) {
		session_update(&collector->session, record);
		return true;
	}
	if (!add_events(collector))
		return false;
	take_sample(collector, record);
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
	while (counter_step(&collector->counter))
		;
	unwinder_free(&collector->session.unwinder);
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording_event(recording, i);

		profile_event(profile, i)->name = event->name;
		profile_event(profile, i)->is_clock = attr_is_clock(&event->attr);
		profile->has_stacks |= (event->attr.sample_type & SAMPLE_CALLCHAIN) != 0;
		profile->by_frame_pointers |=
			(event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) ==
				SAMPLE_CALLCHAIN &&
			event->attr.max_stack != UNWOUND_STACK_LIMIT;
	}
	profile->lost = session_lost(&collector->session);
	profile->throttles = collector->session.throttles;
	session_complete(&collector->session);
	return true;
}

bool collector_finish(struct collector *collector)
{
	struct profile *profile = &collector->profile;
	struct dsos *dsos = &collector->session.dsos;
	uint32_t detail;

	if (!collector->imported && !take_totals(collector))
		return false;
	profile_settle(profile);
	detail = view_detail(collector->view, profile->has_stacks);
	if (collector->imported ? !import_names(profile, dsos, detail)
				: !names_attach(profile, dsos, MARKER_COUNT, detail))
		return false;
	if (!view_shows_addresses(collector->view) && !(profile->detail & DETAIL_PATHS))
		prune_alike(profile);
	profile_settle(profile);
	return true;
}
