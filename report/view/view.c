#include "report/view/view.h"

#include <string.h>

#include "base/text.h"
#include "report/view/label.h"

static bool wants_trees(const struct view *view)
{
	return view->tree.shape == TREE_UNSAID ? !view->separator : view->tree.shape != TREE_NONE;
}

uint32_t view_detail(const struct view *view, bool has_stacks)
{
	bool trees = has_stacks && wants_trees(view);
	uint32_t detail = view->format->detail | keys_detail(view->keys.set);

	if (view->symbols || trees)
		detail |= DETAIL_SYMBOLS;
	if (trees && view->tree.key == TREE_BY_SRCLINE)
		detail |= DETAIL_LINES;
	if (view->inlines)
		detail |= DETAIL_INLINES;
	if (view->dsos && strchr(view->dsos, '/'))
		detail |= DETAIL_PATHS;
	if (view_is_text(view) && !view->separator && !view_shows_addresses(view) &&
	    (detail & (DETAIL_SYMBOLS | DETAIL_LINES)) == DETAIL_SYMBOLS)
		detail |= DETAIL_STARTS;
	return detail & DETAIL_SYMBOLS ? detail & ~(uint32_t)DETAIL_SYMBOLS_FOR_LINES : detail;
}

bool view_needs_stacks(const struct view *view)
{
	return !view->format->is_text || view->children != NO || wants_trees(view);
}

bool view_needs_addresses(const struct view *view)
{
	return view_shows_addresses(view) ||
	       (view_detail(view, true) & (DETAIL_LINES | DETAIL_INLINES));
}

bool view_shows_addresses(const struct view *view)
{
	return view->tree.key == TREE_BY_ADDRESS;
}

bool view_is_by_process(const struct view *view)
{
	return view_is_table(view) && view_has(view, KEY_PID) && !view_has(view, KEY_TID) &&
	       !view_has(view, KEY_COMM);
}

bool view_needs_process(const struct view *view)
{
	return view_is_by_process(view) || view->format->is_capture;
}

bool view_can_repeat(const struct view *view)
{
	return view->format->can_repeat || view->serial;
}

bool view_is_text(const struct view *view)
{
	return view->format->is_text;
}

bool view_has_children(const struct view *view, const struct profile *profile)
{
	return profile->has_stacks && view->children != NO;
}

bool view_has_trees(const struct view *view, const struct profile *profile)
{
	return profile->has_stacks && wants_trees(view);
}

bool view_has_summary(const struct view *view, const struct profile *profile)
{
	uint32_t sampled = 0;

	for (uint32_t i = 0; i < profile->events.count; i++)
		sampled += profile_event(profile, i)->samples != 0;
	return view->summary && (profile_event(profile, view_main_event(profile))->off_cpu ||
				 (profile->has_stacks && sampled == 1));
}

void view_add_activity(struct view *view, const struct profile *profile)
{
	struct sort_keys *keys = &view->keys;

	if (view_has(view, KEY_CONTEXT) ||
	    !profile_event(profile, view_main_event(profile))->off_cpu)
		return;
	memmove(keys->order + 1, keys->order, keys->count++);
	keys->order[0] = KEY_CONTEXT;
	keys->set |= BIT(KEY_CONTEXT);
}

bool view_admits(const struct view *view, const struct profile *profile,
		 const struct context *context)
{
	return (!view->comms || list_has(view->comms, profile_string(profile, context->comm))) &&
	       (!view->pids || ranges_have(view->pids, context->pid)) &&
	       (!view->tids || ranges_have(view->tids, context->tid)) &&
	       (!view->cpus || ranges_have(view->cpus, context->cpu));
}

void view_narrow(const struct view *view, bool has_waits, struct context *context)
{
	struct context narrow = { .event = context->event };
	uint32_t keys = view->keys.set;

	/* A row for a whole process carries the name of its first thread. */
	if (context->process && view_is_by_process(view))
		context->comm = context->process;
	if (view->format->is_capture && context->process != context->comm)
		narrow.process = context->process;
	if (!view_is_table(view))
		keys |= BIT(view->format->is_capture ? KEY_PID : KEY_COMM);
	if (activity_is_off_cpu(context->activity))
		keys |= BIT(KEY_CONTEXT);
	if (view->summary && has_waits)
		keys |= BIT(KEY_TID);
	keys_copy_fields(keys, &narrow, context);
	*context = narrow;
}

bool view_admits_step(const struct view *view, const struct profile *profile, struct step step)
{
	struct label label;
	uint32_t path;

	if (!view->dsos && !view->symbols)
		return true;
	label = label_of_function(profile, step);
	path = profile_object(profile, profile_location(profile, step.location)->object)->path;
	return (!view->dsos || list_has(view->dsos, label_object(profile, label)) ||
		(path && list_has(view->dsos, profile_string(profile, path)))) &&
	       (!view->symbols || list_has(view->symbols, label_name(profile, label)));
}

bool view_admits_stack(const struct view *view, const struct profile *profile,
		       const struct step *steps, uint32_t depth)
{
	for (uint32_t i = 0; i < (view->children == NO ? 1 : depth); i++)
		if (view_admits_step(view, profile, steps[i]))
			return true;
	return false;
}

bool view_admits_any(const struct view *view, const struct profile *profile)
{
	struct step steps[STEP_LIMIT];
	uint32_t context;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		uint32_t depth =
			profile_steps(profile, profile_count_at(profile, i), steps, &context);

		if (view_admits_stack(view, profile, steps, depth))
			return true;
	}
	return false;
}

uint32_t view_main_event(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->events.count; i++)
		if (profile_event(profile, i)->samples)
			return i;
	return 0;
}

uint64_t least_weight(uint64_t total, uint64_t millionths)
{
	const uint64_t whole = 100 * PERCENT;

	return total / whole * millionths + (total % whole * millionths + whole - 1) / whole;
}

double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
