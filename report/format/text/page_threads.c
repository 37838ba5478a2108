/* The summary of time off the CPU: how each group of threads spends its time, and where. */
#include "report/format/text/page.h"
#include "report/view/groups.h"

enum {
	NAME_COLUMNS = 36,
	MOST_PLACES = 6, /* of one group */
	FEWEST_PLACES = 2, /* the same, before groups give way; one that idles gets one less */
	LEAST_PLACE_PART = 200, /* of its group's time */
	LEAST_BRANCH_PART = 2000, /* of the capture */
	LOST_TO_CALLERS_PART = 10 /* a chain goes on while it keeps all but this part of a place */
};

/* A function of the program, and what it called. Its number is the `where` of a label. */
struct place {
	uint32_t spent;
	uint32_t length;
	struct label labels[2];
};

/* The tree has a root for each group, then places, then their callers. */
struct sheet {
	struct page *page;
	struct thread_groups groups;
	struct table *places;
	struct calltree tree;
};

static void add_trail(const struct sheet *sheet, struct calltree *tree, struct trail *trail,
		      uint64_t weight)
{
	uint32_t group = thread_groups_find(&sheet->groups, trail), own = trail->own;
	struct place place = { trail_spent(trail), own ? 2 : 1, { trail->labels[own - !!own] } };

	if (group == TABLE_NONE || place.spent == SPENT_PREEMPTED)
		return;
	if (own)
		place.labels[1] = trail->labels[own];
	trail->labels[own] = (struct label){ 0, LABEL_OTHER, table_intern(sheet->places, &place) };
	if (trail->labels[own].where == TABLE_NONE)
		tree->failed = true;
	else
		calltree_add(tree, group, trail->labels + own, trail->length - own, 1, weight);
}

static void feed(const void *context, struct calltree *tree)
{
	const struct sheet *sheet = context;
	const struct profile *profile = sheet->page->profile;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		struct trail trail = trail_of(&sheet->page->trails, count);

		if (!count->is_correction && !trail.is_idle)
			add_trail(sheet, tree, &trail, count->weight);
	}
}

static const struct place *place_of(const struct sheet *sheet, const struct branch *branch)
{
	return table_at(sheet->places, branch->label.where);
}

static bool is_stall(const struct sheet *sheet, const struct branch *branch)
{
	return branch->label.kind == LABEL_OTHER && place_of(sheet, branch)->spent == SPENT_STALLED;
}

static int stalls_first(const void *left, const void *right, const void *context)
{
	const struct sheet *sheet = context;
	int order = COMPARE(is_stall(sheet, right), is_stall(sheet, left));

	return order ? order : page_heaviest_first(sheet->page, left, right);
}

/* Writes the branches of the first places of the group at RANK to FOUND, and gives their number. */
static uint32_t find_places(const struct sheet *sheet, uint32_t rank, uint32_t limit,
			    uint32_t found[MOST_PLACES])
{
	const struct thread_group *group =
		thread_group_at(&sheet->groups, sheet->groups.order[rank]);
	const struct calltree *tree = &sheet->tree;
	uint32_t root = calltree_root(tree, sheet->groups.order[rank]), count = 0, child;

	for (uint32_t i = 0; root != TABLE_NONE && count < limit - group->is_idle &&
			     (child = calltree_child(tree, root, i)) != TABLE_NONE;
	     i++)
		if (calltree_at(tree, child)->weight >=
		    group->total / (group->is_idle ? LOST_TO_CALLERS_PART : LEAST_PLACE_PART))
			found[count++] = child;
	return count;
}

static void write_place(const struct sheet *sheet, uint32_t branch, uint64_t whole)
{
	const struct place *place = place_of(sheet, calltree_at(&sheet->tree, branch));
	uint64_t weight = calltree_at(&sheet->tree, branch)->weight;
	struct chain chain = { { place->labels[0], place->labels[1] },
			       { weight, weight },
			       place->length };

	chain_extend(&chain, &sheet->tree, branch, weight - weight / LOST_TO_CALLERS_PART - 1);
	page_printf(sheet->page, "  ");
	page_chain(sheet->page, &chain, whole,
		   place->spent == SPENT_RUNNING ? "runs in  " : "waits in ");
}

static void write_group(struct page *page, const struct thread_group *group)
{
	const uint64_t *spent = group->spent;

	page_printf(page, group->comm ? "%s" : "%s*",
		    group->comm ? profile_string(page->profile, group->comm) : group->stem);
	if (group->threads > 1)
		page_printf(page, ", %u threads", group->threads);
	page_printf(page, "%s", group->is_idle ? ", idle" : "");
	page_printf(page, "%*s%9.2f%9.1f%%%10.1f%%%9.1f%%",
		    (int)(NAME_COLUMNS - MIN(page->column, NAME_COLUMNS)), "",
		    (double)group->total / NS_PER_SECOND,
		    percent_of(spent[SPENT_RUNNING], group->total),
		    percent_of(spent[SPENT_PREEMPTED], group->total),
		    percent_of(spent[SPENT_STALLED] + spent[SPENT_WAITING], group->total));
	page_end_line(page);
}

/* The most places for each group with which all groups fit. */
static uint32_t choose_limit(const struct sheet *sheet)
{
	uint32_t limit = MOST_PLACES, found[MOST_PLACES];

	for (; limit > FEWEST_PLACES; limit--) {
		int32_t left = sheet->page->lines_left;

		for (uint32_t rank = 0; left >= 0 && rank < sheet->groups.groups.count; rank++)
			left -= 1 + (int32_t)find_places(sheet, rank, limit, found);
		if (left >= 0)
			break;
	}
	return limit;
}

static void write_groups(const struct sheet *sheet)
{
	const struct thread_groups *groups = &sheet->groups;
	uint32_t limit = choose_limit(sheet), count = groups->groups.count, found[MOST_PLACES];
	struct page *page = sheet->page;

	for (uint32_t rank = 0; rank < count; rank++) {
		const struct thread_group *group = thread_group_at(groups, groups->order[rank]);
		uint32_t places = find_places(sheet, rank, limit, found);

		if (page->lines_left < (int32_t)(1 + places + (rank + 1 < count))) {
			page_printf(page, "%u more groups of threads, %s", count - rank,
				    group->is_idle ? "idle or brief" : "less busy");
			page_end_line(page);
			break;
		}
		write_group(page, group);
		for (uint32_t i = 0; i < places; i++)
			write_place(sheet, found[i], group->total);
	}
}

bool page_write_threads(struct page *page)
{
	struct table places = TABLE_OF_KEYS(struct place);
	struct sheet sheet = { .page = page, .places = &places };
	bool ok = thread_groups_build(&sheet.groups, &page->trails) &&
		  calltree_build(&sheet.tree, page->profile->duration / LEAST_BRANCH_PART,
				 page->profile->counts.count, feed, stalls_first, &sheet);

	if (ok) {
		page_headline(page, NULL, totals_busy(page->totals));
		page_end_line(page);
		page_printf(page, "%-*s  Seconds   Running  Preempted   Waiting", NAME_COLUMNS,
			    "Threads");
		page_end_line(page);
		write_groups(&sheet);
	}
	calltree_free(&sheet.tree);
	thread_groups_free(&sheet.groups);
	table_free(&places);
	return ok;
}
