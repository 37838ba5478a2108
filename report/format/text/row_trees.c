#include "report/format/text/row_trees.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
	FIRST_MARGIN = 12,
	WIDE_STEP = 11,
	/* Past this margin a level takes less room, so that deep trees still fit 80 columns. */
	WIDE_MARGIN = 40,
	NARROW_STEP = 2,
	MARGIN_LIMIT = 256,
	/* Of the counts' budget, for each branch: with index and order, they take half as much. */
	BUDGET_PER_BRANCH = 96,
	LEAST_BRANCHES = 2 * STEP_LIMIT
};

struct feeding {
	struct rows *rows;
	bool caller_first;
	bool *is_wanted; /* by row */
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

/* A flat chain is stored from its outer end, which others share, and listed at its root. */
static void add_chain(struct calltree *tree, const struct feeding *feeding, uint32_t row,
		      const struct label *labels, uint32_t count, uint64_t weight)
{
	bool flat = feeding->rows->view->tree.shape == TREE_FLAT;
	bool backwards = feeding->caller_first || flat;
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

		if (!feeding->is_wanted[visit.row] ||
		    rows_at(feeding->rows, visit.row)->total < tree->least)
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

	tree->limit =
		(uint32_t)MIN(MAX(profile->budget / BUDGET_PER_BRANCH, LEAST_BRANCHES), UINT32_MAX);
	tree->whole_chains = feeding->rows->view->tree.shape == TREE_FLAT;
	for (uint32_t i = 0; i < profile->counts.count && !tree->failed; i++) {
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

static bool is_caller_first(const struct rows *rows)
{
	const struct view *view = rows->view;

	return view->tree.caller_first == UNSAID ? view_has_children(view, rows->profile)
						 : view->tree.caller_first == YES;
}

/* Builds the trees of the rows from rank FIRST up to `end`. */
static bool build_span(struct row_trees *trees, uint32_t first, uint64_t least)
{
	struct rows *rows = trees->rows;
	struct feeding feeding = { rows, is_caller_first(rows),
				   calloc(rows->table.count, sizeof(bool)) };
	bool ok;

	row_trees_free(trees);
	if (!feeding.is_wanted)
		return false;
	for (uint32_t i = first; i < trees->end; i++)
		feeding.is_wanted[rows->order[i]] = true;
	ok = calltree_build(&trees->tree, least, rows->profile->counts.count, feed_profile,
			    heaviest_first, &feeding);
	free(feeding.is_wanted);
	return ok;
}

/* Tries fewer rows until their trees fit. If not even one does, it loses its lightest branches. */
static bool build_from(struct row_trees *trees, uint32_t first)
{
	const struct rows *rows = trees->rows;
	uint64_t total = profile_event(rows->profile, rows->event)->weight;
	uint64_t least = least_weight(total, rows->view->tree.threshold);
	uint32_t left = rows->shown - first, span = trees->span ? MIN(trees->span, left) : left;

	for (;;) {
		trees->end = first + span;
		if (build_span(trees, first, least))
			break;
		if (!trees->tree.is_full || least > total)
			return false;
		if (span > 1) {
			span = (span + 3) / 4;
			continue;
		}
		least = MAX(2 * least, total >> 12) + 1;
		if (!trees->has_warned)
			warn("some call trees lack their lightest branches; raise --max-memory");
		trees->has_warned = true;
	}
	trees->span = trees->tree.branches.count < trees->tree.limit / 3 ? 2 * span : span;
	return true;
}

void row_trees_free(struct row_trees *trees)
{
	calltree_free(&trees->tree);
	trees->tree = (struct calltree){ 0 };
}

struct drawing {
	struct out *out;
	const struct calltree *tree;
	const struct rows *rows;
	uint32_t lines;
	uint64_t line_start; /* the total of `out` there */
	char margin[MARGIN_LIMIT + WIDE_STEP]; /* blanks, and the lines that pass by */
};

static void start_line(struct drawing *drawing, uint32_t margin, const char *text)
{
	drawing->line_start = drawing->out->total;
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
	uint32_t columns = view->terminal.columns;
	struct cell_text text = { drawing->out, in_text, false,
				  columns ? drawing->line_start + columns : 0 };

	cell_write_function(&text, profile, label, inlined ? " (inlined)" : "");
	if (label.where && view->tree.key == TREE_BY_SRCLINE) {
		out_char(drawing->out, ' ');
		label_write_line(drawing->out, profile, label.where, view->full_paths, &in_text);
	} else if (label.where && !inlined) {
		uint64_t start = profile_function(profile, label.what)->start;

		/* Another program's pprof file does not say where a function starts. */
		out_string(drawing->out, start ? " +0x" : " 0x");
		out_number(drawing->out, profile_location(profile, label.where)->offset - start, 16,
			   0);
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

static void draw_chain(struct drawing *drawing, uint32_t root, uint32_t innermost)
{
	bool caller_first = is_caller_first(drawing->rows);
	uint32_t branches[STEP_LIMIT], count = 0;

	for (uint32_t at = innermost; at != root; at = calltree_at(drawing->tree, at)->parent)
		branches[count++] = at;
	for (uint32_t i = 0; i < count; i++) {
		start_line(drawing, FIRST_MARGIN + 4, "");
		write_name(drawing, branches[caller_first ? count - 1 - i : i]);
	}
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
		draw_chain(drawing, root, label.where);
		start_line(drawing, 0, "\n");
	}
}

uint32_t row_trees_write(struct out *out, struct row_trees *trees, uint32_t rank)
{
	const struct rows *rows = trees->rows;
	struct drawing drawing = { .out = out, .tree = &trees->tree, .rows = rows };
	uint32_t root;

	if (!trees->failed && rank >= trees->end && (trees->failed = !build_from(trees, rank)))
		warn("the call trees are left out: %s", shortage_tell(SHORTAGE_MEMORY));
	root = trees->failed ? TABLE_NONE : calltree_root(&trees->tree, rows->order[rank]);
	if (root == TABLE_NONE)
		return 0;
	memset(drawing.margin, ' ', sizeof(drawing.margin));
	if (rows->view->tree.shape == TREE_FLAT)
		draw_flat(&drawing, root);
	else
		draw_graph(&drawing, root);
	return drawing.lines;
}
