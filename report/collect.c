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
	return profile_init(&collector->profile, budget / 100 * COUNTS_PERCENT) &&
	       session_init(&collector->session, recording, &collector->profile.strings, paths) &&
	       collector->stack;
}

void collector_free(struct collector *collector)
{
	session_free(&collector->session);
	profile_free(&collector->profile);
	free(collector->stack);
}

static bool is_roomy(const struct table *table, uint32_t depth)
{
	return table->count + depth <= table->capacity - table->capacity / 4;
}

/* Enough has been freed for pruning to be rare. */
static bool has_slack(struct profile *profile, uint32_t depth)
{
	return is_roomy(&profile->locations, depth) && is_roomy(&profile->paths, depth) &&
	       is_roomy(&profile->counts, 1);
}

static bool crowded_by_leaves(const struct profile *profile)
{
	return prune_count_leaves(profile) >
	       MIN(profile->counts.capacity / 3, profile->locations.capacity / 2);
}

/*
 * Gives up detail, what is least missed first: addresses that the view does not show, then rare
 * callers. Only if the sampled addresses alone fill the budget do they give way too.
 */
static bool free_some(struct collector *collector, uint32_t depth)
{
	struct profile *profile = &collector->profile;
	uint64_t samples = 0;
	bool ok = true, kernel_merged = false;

	session_complete(&collector->session);
	if (!view_needs_addresses(collector->view) || crowded_by_leaves(profile))
		ok = names_merge_functions(profile, &collector->session.dsos, false);
	for (uint32_t i = 0; i < profile->events.count; i++)
		samples += profile_event(profile, i)->samples;
	collector->least_path /= 2;
	collector->least_leaf /= 2;
	while (ok && !has_slack(profile, depth) && collector->least_leaf <= samples * NAMED_WORTH) {
		if (collector->least_path <= samples && !crowded_by_leaves(profile)) {
			collector->least_path = MAX(2 * collector->least_path, 2);
			ok = prune_paths(profile, collector->least_path) &&
			     prune_locations(profile);
		} else if (2 * collector->least_leaf > NAMED_WORTH && !kernel_merged) {
			/* Reading kallsyms is slow, so it waits until names are at stake. */
			ok = names_merge_functions(profile, &collector->session.dsos, true);
			kernel_merged = true;
		} else {
			collector->least_leaf = MAX(2 * collector->least_leaf, 2);
			ok = prune_leaves(profile, &collector->session.dsos, collector->least_leaf);
		}
	}
	return ok && has_slack(profile, depth);
}

static bool make_room(struct collector *collector, uint32_t depth)
{
	struct profile *profile = &collector->profile;

	if (!collector->full && !profile_make_room(profile, depth))
		collector->full =
			!free_some(collector, depth) || !profile_make_room(profile, depth);
	return !collector->full;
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
	struct context context = { record->event, 0, record->pid, record->tid, record->cpu };
	const struct view *view = collector->view;

	if (task)
		context.comm = session_comm(&collector->session, task);
	if (!view_admits(view, &collector->profile, &context))
		return (struct context){ .event = TABLE_NONE };
	/* A row for a whole process carries the name of its first thread. */
	if (record->pid != record->tid && view_is_by_process(view) &&
	    (task = tasks_get(&collector->session.tasks, record->pid, record->pid)))
		context.comm = session_comm(&collector->session, task);
	view_narrow(view, &context);
	return context;
}

static bool count_stack(struct collector *collector, const struct context *context, uint64_t weight)
{
	const struct stack *stack = collector->stack;
	struct profile *profile = &collector->profile;
	uint32_t locations[STACK_LIMIT + 1], depth = stack->depth + stack->cut;
	struct count *count;

	if (!make_room(collector, depth))
		return false;
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct location key = { stack->places[i].offset, stack->places[i].object,
					GRAIN_ADDRESS, 0 };

		locations[i] = table_intern(&profile->locations, &key);
	}
	locations[stack->depth] = MARKER_CUT;
	count = profile_count(profile, context, locations, depth);
	count->samples++;
	count->weight += weight;
	return true;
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
	totals->cut += collector->stack->cut ? weight : 0;
	context = context_of(collector, task, record);
	if (context.event != TABLE_NONE && !count_stack(collector, &context, weight))
		totals->unplaced += weight;
}

static bool take_record(void *context, const struct record *record)
{
	struct collector *collector = context;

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
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording_event(recording, i);

		profile_event(profile, i)->name = event->name;
		profile_event(profile, i)->is_clock = attr_is_clock(&event->attr);
		profile->has_stacks |= (event->attr.sample_type & SAMPLE_CALLCHAIN) != 0;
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
