#include "report/view/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"

static uint32_t file_of(const struct profile *profile, struct step step)
{
	uint32_t source = step.frame ? profile_frame(profile, step.frame)->source : 0;

	return source ? profile_source(profile, source)->file : 0;
}

/* A row by line that has none stands for its whole function. */
HOT_INLINE struct label row_label(const struct rows *rows, struct step step)
{
	bool by_line = view_has(rows->view, KEY_SRCLINE);
	uint32_t line = by_line ? label_line(rows->profile, step) : 0;
	struct label label = { 0 };

	if (view_has(rows->view, KEY_SYM) || (by_line && !line))
		label = label_of_function(rows->profile, step);
	else if (view_has(rows->view, KEY_DSO))
		label = label_of_object(rows->profile, step);
	label.where =
		!by_line && view_has(rows->view, KEY_SRCFILE) ? file_of(rows->profile, step) : line;
	return label;
}

bool rows_visit(struct rows *rows, const struct count *count, bool outermost,
		struct visited_stack *stack)
{
	struct row key;
	uint32_t steps;

	stack->depth = profile_steps(rows->profile, count, stack->steps, &key.context);
	stack->visit_count = 0;
	if (profile_context(rows->profile, key.context)->event != rows->event)
		return true;
	steps = view_has_children(rows->view, rows->profile) ? stack->depth : 1;
	rows->visits++;
	for (uint32_t i = 0; i < steps; i++) {
		struct row_visit visit = { .step = i && outermost ? steps - i : i };
		struct step step = stack->steps[visit.step];

		if (step.location < MARKER_COUNT ||
		    !view_admits_step(rows->view, rows->profile, step))
			continue;
		key.label = row_label(rows, step);
		visit.row = table_intern(&rows->table, &key);
		if (visit.row == TABLE_NONE)
			return false;
		if (rows_at(rows, visit.row)->last_visit != rows->visits)
			stack->visits[stack->visit_count++] = visit;
		rows_at(rows, visit.row)->last_visit = rows->visits;
	}
	return true;
}

static bool add_count(struct rows *rows, const struct count *count)
{
	struct visited_stack stack;

	if (!rows_visit(rows, count, false, &stack))
		return false;
	for (uint32_t i = 0; i < stack.visit_count; i++) {
		struct row *row = rows_at(rows, stack.visits[i].row);

		row->total += count->weight;
		if (!stack.visits[i].step) {
			row->self += count->weight;
			row->samples += count->samples;
		}
	}
	return true;
}

static int compare_contexts(const struct profile *profile, uint32_t left, uint32_t right)
{
	const struct context *a = profile_context(profile, left);
	const struct context *b = profile_context(profile, right);
	int order = strcmp(profile_string(profile, a->comm), profile_string(profile, b->comm));

	if (!order)
		order = COMPARE(a->pid, b->pid);
	if (!order)
		order = COMPARE(a->tid, b->tid);
	if (!order)
		order = COMPARE(a->cpu, b->cpu);
	if (!order)
		order = COMPARE(a->activity, b->activity);
	return order ? order : COMPARE(left, right);
}

/* Of two with the same total, the one with less of its own is the caller, and comes first. */
static int compare_rows(const void *left, const void *right, const void *context)
{
	const struct rows *rows = context;
	const struct row *a = rows_at(rows, *(const uint32_t *)left);
	const struct row *b = rows_at(rows, *(const uint32_t *)right);

	if (a->total != b->total)
		return COMPARE(b->total, a->total);
	if (a->self != b->self)
		return COMPARE(a->self, b->self);
	if (a->context != b->context)
		return compare_contexts(rows->profile, a->context, b->context);
	return label_compare(rows->profile, a->label, b->label);
}

bool rows_build(struct rows *rows, const struct view *view, const struct profile *profile,
		uint32_t event)
{
	uint64_t least = least_weight(profile_event(profile, event)->weight, view->percent_limit);

	*rows = (struct rows){ .view = view,
			       .profile = profile,
			       .event = event,
			       .table = TABLE_OF(struct row, last_visit) };
	for (uint32_t i = 0; i < profile->counts.count; i++)
		if (!add_count(rows, profile_count_at(profile, i)))
			return false;
	rows->order = malloc(((size_t)rows->table.count + 1) * sizeof(*rows->order));
	if (!rows->order)
		return false;
	for (uint32_t i = 0; i < rows->table.count; i++)
		if (rows_at(rows, i)->total >= least)
			rows->order[rows->shown++] = i;
	sort(rows->order, rows->shown, sizeof(*rows->order), compare_rows, rows);
	return true;
}

void rows_free(struct rows *rows)
{
	table_free(&rows->table);
	free(rows->order);
}
