/*
 * A sum for each name would not do: a search can match several frames of one stack, which counts
 * once. So the stacks themselves are kept, merged into trees. If those outgrow their bounds, a
 * light stack stays with a chance that follows its weight, and then stands for those that went.
 */
#include "report/format/flame/narrow.h"

#include <string.h>

enum {
	MOST_BRANCHES = 1 << 16,
	LEAST_BRANCHES = 1 << 12,
	BUDGET_PER_BRANCH = 96, /* of the counts' budget; the trees take half as much */
	MOST_NAME_BYTES = 1 << 19,
	BYTES_AFTER_NAME = 20 /* for an offset and the end of the line */
};

static uint32_t branch_limit(const struct profile *profile)
{
	return (uint32_t)MIN(MAX(profile->budget / BUDGET_PER_BRANCH, LEAST_BRANCHES),
			     MOST_BRANCHES);
}

/* A number that looks random, but is the same in every run. */
static uint64_t lot_of(uint32_t index)
{
	uint64_t lot = index + 1ULL;

	for (int round = 0; round < 3; round++) {
		lot *= 0x9e3779b97f4a7c15;
		lot ^= lot >> 32;
	}
	return lot;
}

static void add_count(const struct narrow *narrow, struct calltree *tree, const struct count *count)
{
	const struct graph *graph = narrow->graph;
	struct chain chain;
	uint32_t length = graph_chain(graph, count, &chain), branch = graph->root;

	for (uint32_t i = 0; i < length; i++) {
		uint32_t callee = graph_callee(graph, branch, chain.labels[i]);

		if (callee == TABLE_NONE) {
			calltree_add(tree, branch, chain.labels + i, length - i, 1,
				     MAX(count->weight, narrow->unit));
			return;
		}
		branch = callee;
	}
}

static void feed(const void *context, struct calltree *tree)
{
	const struct narrow *narrow = context;
	const struct profile *profile = narrow->graph->profile;

	tree->limit = branch_limit(profile);
	for (uint32_t i = 0; i < profile->counts.count && !tree->failed; i++) {
		const struct count *count = profile_count_at(profile, i);

		if (!narrow->unit || lot_of(i) % narrow->unit < count->weight)
			add_count(narrow, tree, count);
	}
}

static int by_label(const void *left, const void *right, const void *context)
{
	(void)context;
	return memcmp(&((const struct branch *)left)->label, &((const struct branch *)right)->label,
		      sizeof(struct label));
}

static struct label name_at(const struct narrow *narrow, uint32_t index)
{
	return *(const struct label *)table_at(&narrow->names, index);
}

static bool number_names(struct narrow *narrow)
{
	for (uint32_t i = 0; i < narrow->tree.branches.count; i++) {
		const struct branch *branch = calltree_at(&narrow->tree, i);

		if (branch->parent != TABLE_NONE && !table_get(&narrow->names, &branch->label))
			return false;
	}
	return true;
}

static bool names_fit(const struct narrow *narrow)
{
	const struct profile *profile = narrow->graph->profile;
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < narrow->names.count && bytes <= MOST_NAME_BYTES; i++) {
		struct label label = name_at(narrow, i);

		bytes += BYTES_AFTER_NAME;
		if (label.kind != LABEL_OTHER)
			bytes += strlen(label_text(profile, label));
		else if (label.what == HOLDS_COMMAND)
			bytes += strlen(profile_string(profile, label.where));
	}
	return bytes <= MOST_NAME_BYTES;
}

bool narrow_build(struct narrow *narrow, const struct graph *graph)
{
	uint64_t unit = 0;

	for (uint32_t lots = 2 * branch_limit(graph->profile); lots; lots /= 2) {
		*narrow = (struct narrow){ .graph = graph,
					   .names = TABLE_OF_KEYS(struct label),
					   .unit = unit };
		if (calltree_build(&narrow->tree, 0, 0, feed, by_label, narrow)) {
			if (!number_names(narrow))
				return false;
			if (names_fit(narrow))
				return true;
		} else if (!narrow->tree.is_full) {
			return false;
		}
		narrow_free(narrow);
		unit = graph->weight / lots + 1;
	}
	/* A few stacks fill the bounds by themselves. The page's margin says that it has none. */
	*narrow = (struct narrow){ .graph = graph, .unit = graph->weight };
	return true;
}

void narrow_write_names(struct out *out, const struct narrow *narrow)
{
	for (uint32_t i = 0; i < narrow->names.count; i++) {
		graph_write_name(out, narrow->graph, name_at(narrow, i));
		out_char(out, '\n');
	}
}

static void write_call(struct out *out, const struct narrow *narrow, uint32_t index)
{
	const struct calltree *tree = &narrow->tree;
	const struct branch *branch = calltree_at(tree, index);
	uint64_t own = branch->weight;
	uint32_t child;

	for (uint32_t i = 0; (child = calltree_child(tree, index, i)) != TABLE_NONE; i++)
		own -= calltree_at(tree, child)->weight;
	out_char(out, '[');
	out_number(out, table_find(&narrow->names, &branch->label), 10, 0);
	out_char(out, ',');
	out_number(out, own, 10, 0);
	for (uint32_t i = 0; (child = calltree_child(tree, index, i)) != TABLE_NONE; i++) {
		out_char(out, ',');
		write_call(out, narrow, child);
	}
	out_char(out, ']');
}

void narrow_write_calls(struct out *out, const struct narrow *narrow, uint32_t branch)
{
	uint32_t root = calltree_root(&narrow->tree, branch), child;

	out_char(out, '[');
	for (uint32_t i = 0;
	     root != TABLE_NONE && (child = calltree_child(&narrow->tree, root, i)) != TABLE_NONE;
	     i++) {
		out_string(out, i ? "," : "");
		write_call(out, narrow, child);
	}
	out_char(out, ']');
}

void narrow_free(struct narrow *narrow)
{
	calltree_free(&narrow->tree);
	table_free(&narrow->names);
}
