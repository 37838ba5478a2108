#include "report/view/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"

enum {
	ALIKE_SEARCH_LIMIT = 4096
};

static void choose_labels(struct rows *rows)
{
	for (uint32_t i = 0; i < key_count; i++) {
		if (!view_has(rows->view, i))
			continue;
		rows->split |= key_table[i].split;
		if (!rows->place)
			rows->place = key_table[i].place;
	}
}

HOT_INLINE struct label row_label(const struct rows *rows, struct step step)
{
	uint32_t where = rows->place ? rows->place(rows->profile, step) : 0;
	struct label label = { 0 };

	if ((rows->split & SPLIT_FUNCTIONS) || (!where && (rows->split & SPLIT_UNPLACED)))
		label = label_of_function(rows->profile, step);
	else if (rows->split & SPLIT_OBJECTS)
		label = label_of_object(rows->profile, step);
	label.where = where;
	return label;
}

/* The contexts of waits have not been narrowed, so the first that looks the same stands for all. */
static uint32_t first_alike(const struct rows *rows, uint32_t index)
{
	const struct context *own = profile_context(rows->profile, index);

	for (uint32_t i = 0; own->delay && i < MIN(index, ALIKE_SEARCH_LIMIT); i++) {
		struct context seen = *own;

		keys_copy_fields(rows->view->keys.set, &seen, profile_context(rows->profile, i));
		if (!memcmp(&seen, own, sizeof(seen)))
			return i;
	}
	return index;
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
	key.context = first_alike(rows, key.context);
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
	int order = keys_compare_contexts(profile, profile_context(profile, left),
					  profile_context(profile, right));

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
	choose_labels(rows);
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

struct key_cell rows_cell(const struct rows *rows, const struct row *row)
{
	return (struct key_cell){ rows->profile, profile_context(rows->profile, row->context),
				  row->label, rows->view->keys.set, rows->view->full_paths };
}

void rows_free(struct rows *rows)
{
	table_free(&rows->table);
	free(rows->order);
}
