/* A line for each stack of the main event: "command;root;...;leaf COUNT". */
#include <stdlib.h>
#include <string.h>

#include "report/format/threads/threads.h"
#include "report/view/calltree.h"
#include "report/view/view.h"

struct folding {
	const struct view *view;
	const struct profile *profile;
	uint32_t *twins; /* for each function, the first that is written the same way */
};

static bool find_twins(struct folding *folding)
{
	const struct profile *profile = folding->profile;
	struct spelling {
		uint32_t name, flags, first;
	};
	struct table spellings = TABLE_OF(struct spelling, first);

	folding->twins = calloc(profile->functions.count, sizeof(*folding->twins));
	for (uint32_t i = 0; folding->twins && i < profile->functions.count; i++) {
		const struct function *function = profile_function(profile, i);
		uint32_t flags =
			function->flags & FUNCTION_INLINED ? FUNCTION_INLINED : function->flags;
		struct spelling key = { function->name, flags, 0 };
		struct spelling *spelling = function->name ? table_get(&spellings, &key) : NULL;

		if (spelling && !spelling->first)
			spelling->first = i + 1;
		folding->twins[i] = spelling ? spelling->first - 1 : i;
	}
	table_free(&spellings);
	return folding->twins != NULL;
}

static void feed(const void *context, struct calltree *tree)
{
	const struct folding *folding = context;
	const struct profile *profile = folding->profile;
	uint32_t event = view_main_event(profile), whose;
	struct label labels[STEP_LIMIT + 1];
	struct step steps[STEP_LIMIT];

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		uint32_t depth = profile_steps(profile, count, steps, &whose);

		if (count->is_correction || profile_context(profile, whose)->event != event ||
		    !view_admits_stack(folding->view, profile, steps, depth))
			continue;
		for (uint32_t j = 0; j < depth; j++) {
			labels[j] = label_of_function(profile, steps[j]);
			if (labels[j].kind == LABEL_FUNCTION)
				labels[j].what = folding->twins[labels[j].what];
		}
		if (profile_context(profile, whose)->activity)
			labels[depth++] =
				(struct label){ 0, LABEL_OTHER,
						profile_context(profile, whose)->activity };
		calltree_add(tree, profile_context(profile, whose)->comm, labels + depth - 1, depth,
			     -1, profile_amount(profile, count));
	}
}

static int by_name(const void *left, const void *right, const void *context)
{
	const struct profile *profile = ((const struct folding *)context)->profile;
	const struct branch *a = left, *b = right;

	if (a->parent != TABLE_NONE)
		return label_compare(profile, a->label, b->label);
	return strcmp(profile_string(profile, a->label.where),
		      profile_string(profile, b->label.where));
}

static void write_stack(struct out *out, const struct profile *profile, const struct calltree *tree,
			uint32_t index)
{
	const struct branch *branch = calltree_at(tree, index);

	if (branch->parent == TABLE_NONE) {
		out_name_in(out, profile_string(profile, branch->label.where), &in_folded);
		return;
	}
	write_stack(out, profile, tree, branch->parent);
	out_char(out, ';');
	if (branch->label.kind == LABEL_OTHER)
		out_printf(out, "[%s]", activity_name(branch->label.where));
	else
		label_write(out, profile, branch->label, &in_folded);
	if (label_flags(profile, branch->label) & FUNCTION_INLINED)
		out_string(out, "_[i]");
	else if (label_flags(profile, branch->label) & FUNCTION_KERNEL)
		out_string(out, "_[k]");
}

/* *CARRY is the time that earlier lines have left over, so that rounding does not add up. */
static void write_below(struct out *out, const struct profile *profile, const struct calltree *tree,
			uint32_t parent, uint64_t *carry)
{
	uint32_t branch, child;

	for (uint32_t i = 0; (branch = calltree_child(tree, parent, i)) != TABLE_NONE; i++) {
		uint64_t own = calltree_at(tree, branch)->weight;

		for (uint32_t j = 0; (child = calltree_child(tree, branch, j)) != TABLE_NONE; j++)
			own -= calltree_at(tree, child)->weight;
		if (profile->count_unit) {
			own += *carry;
			*carry = own % profile->count_unit;
			own /= profile->count_unit;
		}
		if (own && !out->error) {
			write_stack(out, profile, tree, branch);
			out_char(out, ' ');
			out_number(out, own, 10, 0);
			out_char(out, '\n');
		}
		write_below(out, profile, tree, branch, carry);
	}
}

static bool folded_write(struct out *out, const struct view *view, const struct profile *profile)
{
	struct folding folding = { view, profile, NULL };
	struct calltree tree = { 0 };
	bool ok = find_twins(&folding) && calltree_build(&tree, 0, 0, feed, by_name, &folding);

	if (ok)
		write_below(out, profile, &tree, TABLE_NONE,
			    &(uint64_t){ profile->count_unit / 2 });
	calltree_free(&tree);
	free(folding.twins);
	return ok;
}

const struct format format_folded = {
	.name = "folded",
	.detail = DETAIL_SYMBOLS,
	.holds_one_event = true,
	.can_repeat = true,
	.write = folded_write,
	.write_threads = threads_write_folded,
};
