/* The call trees under the rows of a text report, drawn as perf draws them. */
#ifndef REPORT_FORMAT_TEXT_ROW_TREES_H
#define REPORT_FORMAT_TEXT_ROW_TREES_H

#include "report/view/calltree.h"
#include "report/view/rows.h"

/*
 * All the trees together can be many times the profile, so they are built for as many rows at a
 * time as the budget allows. Only `rows` is the caller's to set; the rest starts as zero.
 */
struct row_trees {
	struct rows *rows;
	struct calltree tree;
	uint32_t end; /* in the rows' order: where those of `tree` end */
	uint32_t span; /* how many rows to try next; 0 for all */
	bool failed, has_warned;
};

/* Writes the tree of the row at RANK, if it has one, and gives its lines. RANK only goes up. */
uint32_t row_trees_write(struct out *out, struct row_trees *trees, uint32_t rank);

void row_trees_free(struct row_trees *trees);

#endif
