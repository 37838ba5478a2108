/* The summary of time on the CPU: the hottest functions, each with its main chain of callers. */
#include <string.h>

#include "base/text.h"
#include "report/format/text/page.h"

enum {
	LEAST_ROW_PART = 200, /* of the busy time */
	LEAST_BRANCH_PART = 2000, /* the same */
	ONE_COMMAND_PERCENT = 99
};

/* Each stack goes into three trees. A command stands in them as the label of an object. */
enum root {
	ROOT_COMMANDS,
	ROOT_CALLERS, /* the function, then its callers */
	ROOT_CALLERS_BY_COMMAND /* the function, the command, then the callers */
};

static void feed(const void *context, struct calltree *tree)
{
	const struct page *page = context;
	const struct profile *profile = page->profile;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		struct trail trail = trail_of(&page->trails, count);
		struct label labels[TRAIL_LIMIT + 1];

		if (trail.is_idle || profile_event(profile, trail.context->event) != page->totals)
			continue;
		memcpy(labels + 1, trail.labels, sizeof(trail.labels));
		labels[0] = trail.labels[0];
		labels[1] = (struct label){ trail.context->comm, LABEL_OBJECT, 0 };
		calltree_add(tree, ROOT_COMMANDS, labels + 1, 1, 1, count->weight);
		calltree_add(tree, ROOT_CALLERS, trail.labels, trail.length, 1, count->weight);
		calltree_add(tree, ROOT_CALLERS_BY_COMMAND, labels, trail.length + 1, 1,
			     count->weight);
	}
}

static int compare(const void *left, const void *right, const void *context)
{
	return page_heaviest_first(context, left, right);
}

/* The heaviest child of BRANCH if it has more than LEAST, else TABLE_NONE. */
static uint32_t main_child(const struct calltree *tree, uint32_t branch, uint64_t least)
{
	uint32_t child = branch == TABLE_NONE ? branch : calltree_child(tree, branch, 0);

	return child != TABLE_NONE && calltree_at(tree, child)->weight > least ? child : TABLE_NONE;
}

static const char *command_at(const struct page *page, const struct calltree *tree, uint32_t branch)
{
	return branch == TABLE_NONE ? NULL
				    : label_object(page->profile, calltree_at(tree, branch)->label);
}

/* Such time has no command but a made-up one. */
static bool is_unplaced(const struct profile *profile, struct label label)
{
	return list_has("[lost samples],[prof]", label_name(profile, label));
}

static void write_callers(struct page *page, const struct calltree *tree, uint32_t function,
			  bool names_command)
{
	uint64_t self = calltree_at(tree, function)->weight;
	struct branch key = { .parent = calltree_root(tree, ROOT_CALLERS_BY_COMMAND),
			      .label = calltree_at(tree, function)->label };
	uint32_t command = names_command
				   ? main_child(tree, table_find(&tree->branches, &key), self / 2)
				   : TABLE_NONE;
	struct chain chain = { 0 };
	char lead[64] = "under ";

	if (command != TABLE_NONE)
		chain.weights[0] = calltree_at(tree, command)->weight;
	chain_extend(&chain, tree, command == TABLE_NONE ? function : command, self / 2);
	if (command != TABLE_NONE)
		text_format(lead, sizeof(lead), "in %.32s%s", command_at(page, tree, command),
			    chain.length ? ", under " : "");
	if (!chain.weights[0] || (!chain.length && is_unplaced(page->profile, key.label)))
		return;
	/* The weights of thinned stacks are estimates, but a function's own is exact. */
	for (uint32_t i = 0; i < TRAIL_LIMIT; i++)
		chain.weights[i] = MIN(chain.weights[i], self);
	page_printf(page, "%8s", "");
	page_chain(page, &chain, page->totals->weight, lead);
}

static void write_function(struct page *page, const struct branch *function, const char *command)
{
	const struct profile *profile = page->profile;
	const char *object = label_object(profile, function->label);
	char place[32] = "";

	if (label_flags(profile, function->label) & FUNCTION_KERNEL)
		object = *object == '[' && !starts_with(object, "[kernel.") ? object : "kernel";
	if (*label_name(profile, function->label) && *object &&
	    strcmp(object, label_name(profile, function->label)) != 0 &&
	    (!command || strcmp(object, command) != 0))
		text_format(place, sizeof(place), *object == '[' ? "  %.24s" : "  [%.24s]", object);
	page_printf(page, "%5.1f%%  ", percent_of(function->weight, page->totals->weight));
	page_label(page, function->label,
		   page_room(page) - (uint32_t)MIN(name_width(place), page_room(page) / 2));
	page_printf(page, "%s", place);
	page_end_line(page);
}

static void write_all(struct page *page, const struct calltree *tree)
{
	const struct totals *totals = page->totals;
	uint32_t root = calltree_root(tree, ROOT_CALLERS);
	uint64_t shown = root == TABLE_NONE ? 0 : calltree_at(tree, root)->weight;
	/* A file that was saved with a filter lacks samples that its totals have. */
	uint64_t found = MIN(shown + totals->unplaced, totals->weight);
	uint64_t busy = MAX(found, totals_busy(totals)), rest = busy;
	const char *command =
		command_at(page, tree,
			   main_child(tree, calltree_root(tree, ROOT_COMMANDS),
				      least_weight(busy, ONE_COMMAND_PERCENT * PERCENT) - 1));

	page_headline(page, totals->idle ? NULL : command, busy);
	page_end_line(page);
	page_printf(page, "  Self  Function, and the callers that explain most of it");
	page_end_line(page);
	for (uint32_t i = 0; shown && page->lines_left >= 3 + (busy < totals->weight); i++) {
		uint32_t function = calltree_child(tree, root, i);

		if (function == TABLE_NONE ||
		    (i && calltree_at(tree, function)->weight < busy / LEAST_ROW_PART))
			break;
		write_function(page, calltree_at(tree, function), command);
		write_callers(page, tree, function, totals->idle || !command);
		rest -= MIN(calltree_at(tree, function)->weight, rest);
	}
	if (rest) {
		page_printf(page, "%5.1f%%  in other functions%s", percent_of(rest, totals->weight),
			    busy - found > busy / LEAST_ROW_PART ? ", or filtered out" : "");
		page_end_line(page);
	}
	if (busy < totals->weight) {
		page_printf(page, "%5.1f%%  idle",
			    percent_of(totals->weight - busy, totals->weight));
		page_end_line(page);
	}
}

bool page_write_functions(struct page *page)
{
	struct calltree tree;
	bool ok = calltree_build(&tree, totals_busy(page->totals) / LEAST_BRANCH_PART,
				 page->profile->counts.count, feed, compare, page);

	if (ok)
		write_all(page, &tree);
	calltree_free(&tree);
	return ok;
}
