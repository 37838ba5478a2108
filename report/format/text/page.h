/* What the two kinds of summary share: lines that fit a terminal, and chains of callers. */
#ifndef REPORT_FORMAT_TEXT_PAGE_H
#define REPORT_FORMAT_TEXT_PAGE_H

#include "report/view/calltree.h"
#include "report/view/trail.h"
#include "report/view/view.h"

struct page {
	struct out *out;
	const struct profile *profile;
	const struct totals *totals; /* of the event that it shows */
	struct trails trails;
	uint32_t columns, column;
	int32_t lines_left;
};

/* Functions, each called by the next, and the weight of the stacks that have all up to each. */
struct chain {
	struct label labels[TRAIL_LIMIT];
	uint64_t weights[TRAIL_LIMIT];
	uint32_t length;
};

static inline uint32_t page_room(const struct page *page)
{
	return page->columns - page->column;
}

/* Neither writes past the end of the line. Names from the profile are safe in both. */
void page_printf(struct page *page, const char *format, ...) PRINTF_LIKE(2);
void page_label(struct page *page, struct label label, uint32_t columns);

void page_end_line(struct page *page);

/*
 * The first line: of which COMMAND, if not NULL, how long, and how much of a CPU. BUSY is that of
 * the totals, plus any interrupts that they count as idle.
 */
void page_headline(struct page *page, const char *command, uint64_t busy);

/* Follows the heaviest children from BRANCH on while they have more than LEAST. */
void chain_extend(struct chain *chain, const struct calltree *tree, uint32_t branch,
		  uint64_t least);

/* Ends the line with the chain's share of WHOLE, LEAD, and as much of the chain as fits. */
void page_chain(struct page *page, const struct chain *chain, uint64_t whole, const char *lead);

/* For calltree_build(). */
int page_heaviest_first(const struct page *page, const struct branch *a, const struct branch *b);

/* The hottest functions, and the groups of threads. Each is false if memory ran out. */
bool page_write_functions(struct page *page);
bool page_write_threads(struct page *page);

#endif
