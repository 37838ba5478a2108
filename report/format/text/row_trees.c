#include "report/format/text/row_trees.h"

#include <string.h>

enum {
	FIRST_MARGIN = 12,
	WIDE_STEP = 11,
	/* Past this margin a level takes less room, so that deep trees still fit 80 columns. */
	WIDE_MARGIN = 40,
	NARROW_STEP = 2,
	MARGIN_LIMIT = 256
};

struct feeding {
	struct rows *rows;
	bool caller_first;
};

static struct label tree_label(const struct rows *rows, struct step step)
{
	struct label label = label_of_function(rows->profile, step);

	if (rows->view->tree.key == TREE_BY_ADDRESS && step.frame &&
	    profile_location(rows->profile, step.location)->grain == GRAIN_ADDRESS)
		label.where = step.location;
	else if (rows->view->tree.key == TREE_BY_SRCLINE)
		label.where = label_line(rows->profile, step);
	return label;
}

/* A flat chain is stored backwards and listed at its root, to be read by way of its parents. */
static void add_chain(struct calltree *tree, const struct feeding *feeding, uint32_t row,
		      const struct label *labels, uint32_t count, uint64_t weight)
{
	bool flat = feeding->rows->view->tree.shape == TREE_FLAT;
	bool backwards = feeding->caller_first != flat;
	uint32_t last = calltree_add(tree, row, backwards ? labels + count - 1 : labels, count,
				     backwards ? -1 : 1, weight);

	if (flat && last != TABLE_NONE)
		calltree_extend(tree, calltree_root(tree, row),
				(struct label){ .kind = LABEL_OTHER, .where = last }, weight);
}

/*
 * Where a row was itself sampled, its tree shows the whole stack. Where it is a caller, the tree
 * starts at the row, and goes to its callees if callers come first, else to its callers.
 */
static void feed_stack(struct calltree *tree, const struct feeding *feeding,
		       const struct visited_stack *stack, uint64_t weight)
{
	struct label labels[STEP_LIMIT];

	for (uint32_t i = 0; i < stack->depth; i++)
		labels[i] = tree_label(feeding->rows, stack->steps[i]);
	for (uint32_t i = 0; i < stack->visit_count; i++) {
		struct row_visit visit = stack->visits[i];

		if (rows_at(feeding->rows, visit.row)->total < tree->least)
			continue;
		if (visit.step && feeding->caller_first)
			add_chain(tree, feeding, visit.row, labels, visit.step + 1, weight);
		else
			add_chain(tree, feeding, visit.row, labels + visit.step,
				  stack->depth - visit.step, weight);
	}
}

static void feed_profile(const void *context, struct calltree *tree)
{
	const struct feeding *feeding = context;
	const struct profile *profile = feeding->rows->profile;
	struct visited_stack stack;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);

		if (!count->is_correction &&
		    rows_visit(feeding->rows, count, feeding->caller_first, &stack) &&
		    stack.visit_count)
			feed_stack(tree, feeding, &stack, count->weight);
	}
}

static int heaviest_first(const void *left, const void *right, const void *context)
{
	const struct feeding *feeding = context;
	const struct branch *a = left, *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	return label_compare(feeding->rows->profile, a->label, b->label);
}

bool row_trees_build(struct calltree *tree, struct rows *rows)
{
	const struct view *view = rows->view;
	struct feeding feeding = { rows, view->tree.caller_first == YES };
	uint64_t total = profile_event(rows->profile, rows->event)->weight;

	if (view->tree.caller_first == UNSAID)
		feeding.caller_first = view_has_children(view, rows->profile);
	return calltree_build(tree, least_weight(total, view->tree.threshold),
			      rows->profile->counts.count, feed_profile, heaviest_first, &feeding);
}

struct drawing {
	struct out *out;
	const struct calltree *tree;
	const struct rows *rows;
	uint32_t lines;
	char margin[MARGIN_LIMIT + WIDE_STEP]; /* blanks, and the lines that pass by */
};

static void start_line(struct drawing *drawing, uint32_t margin, const char *text)
{
	out_bytes(drawing->out, drawing->margin, margin);
	out_string(drawing->out, text);
	drawing->lines++;
}

static void write_share(const struct drawing *drawing, uint32_t branch)
{
	const struct branch *part = calltree_at(drawing->tree, branch);
	const struct rows *rows = drawing->rows;
	uint64_t whole = rows->view->tree.shape == TREE_FRACTAL
				 ? calltree_at(drawing->tree, part->parent)->weight
				 : profile_event(rows->profile, rows->event)->weight;

	out_printf(drawing->out, "%.2f%%", percent_of(part->weight, whole));
}

static void write_name(const struct drawing *drawing, uint32_t branch)
{
	struct label label = calltree_at(drawing->tree, branch)->label;
	const struct profile *profile = drawing->rows->profile;
	const struct view *view = drawing->rows->view;
	bool inlined = label_flags(profile, label) & FUNCTION_INLINED;

	label_write(drawing->out, profile, label, &in_text);
	if (label.where && view->tree.key == TREE_BY_SRCLINE) {
		out_char(drawing->out, ' ');
		label_write_line(drawing->out, profile, label.where, view->full_paths, &in_text);
	} else if (label.where && !inlined) {
		out_string(drawing->out, " +0x");
		out_number(drawing->out,
			   profile_location(profile, label.where)->offset -
				   profile_function(profile, label.what)->start,
			   16, 0);
	}
	out_string(drawing->out, inlined ? " (inlined)\n" : "\n");
}

/* The child that carries all of a branch's weight, or TABLE_NONE. */
static uint32_t only_child(const struct calltree *tree, uint32_t branch)
{
	uint32_t child = calltree_child(tree, branch, 0);

	if (child != TABLE_NONE &&
	    calltree_at(tree, child)->weight == calltree_at(tree, branch)->weight)
		return child;
	return TABLE_NONE;
}

static void draw_children(struct drawing *drawing, uint32_t branch, uint32_t margin)
{
	uint32_t step = margin < WIDE_MARGIN ? WIDE_STEP : margin < MARGIN_LIMIT ? NARROW_STEP : 0;
	uint32_t child;

	while ((child = only_child(drawing->tree, branch)) != TABLE_NONE) {
		branch = child;
		start_line(drawing, margin, "");
		write_name(drawing, branch);
	}
	for (uint32_t i = 0; (child = calltree_child(drawing->tree, branch, i)) != TABLE_NONE;
	     i++) {
		bool last = calltree_child(drawing->tree, branch, i + 1) == TABLE_NONE;

		start_line(drawing, margin, "|\n");
		start_line(drawing, margin, last ? " --" : "|--");
		write_share(drawing, child);
		out_string(drawing->out, "--");
		write_name(drawing, child);
		drawing->margin[margin] = last ? ' ' : '|';
		draw_children(drawing, child, margin + step);
	}
}

static void draw_graph(struct drawing *drawing, uint32_t root)
{
	uint32_t child = only_child(drawing->tree, root);

	if (child == TABLE_NONE) {
		draw_children(drawing, root, FIRST_MARGIN);
	} else {
		start_line(drawing, FIRST_MARGIN, "|\n");
		start_line(drawing, FIRST_MARGIN, "---");
		write_name(drawing, child);
		draw_children(drawing, child, FIRST_MARGIN + 3);
	}
	if (drawing->lines)
		start_line(drawing, 0, "\n");
}

static void draw_flat(struct drawing *drawing, uint32_t root)
{
	const struct calltree *tree = drawing->tree;
	uint32_t chain;

	for (uint32_t i = 0; (chain = calltree_child(tree, root, i)) != TABLE_NONE; i++) {
		struct label label = calltree_at(tree, chain)->label;

		if (label.kind != LABEL_OTHER)
			continue;
		start_line(drawing, FIRST_MARGIN, "");
		write_share(drawing, chain);
		out_char(drawing->out, '\n');
		for (uint32_t at = label.where; at != root; at = calltree_at(tree, at)->parent) {
			start_line(drawing, FIRST_MARGIN + 4, "");
			write_name(drawing, at);
		}
		start_line(drawing, 0, "\n");
	}
}

uint32_t row_trees_write(struct out *out, const struct calltree *tree, const struct rows *rows,
			 uint32_t row)
{
	struct drawing drawing = { .out = out, .tree = tree, .rows = rows };
	uint32_t root = calltree_root(tree, row);

	if (root == TABLE_NONE)
		return 0;
	memset(drawing.margin, ' ', sizeof(drawing.margin));
	if (rows->view->tree.shape == TREE_FLAT)
		draw_flat(&drawing, root);
	else
		draw_graph(&drawing, root);
	return drawing.lines;
}
