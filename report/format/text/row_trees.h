/* The call trees under the rows of a text report, drawn as perf draws them. */
#ifndef REPORT_FORMAT_TEXT_ROW_TREES_H
#define REPORT_FORMAT_TEXT_ROW_TREES_H

#include "report/view/calltree.h"
#include "report/view/rows.h"

/* calltree_free() is due even on failure, which is for lack of memory. */
bool row_trees_build(struct calltree *tree, struct rows *rows);

/* Writes the tree of one row, if it has one, and gives the number of lines. */
uint32_t row_trees_write(struct out *out, const struct calltree *tree, const struct rows *rows,
			 uint32_t row);

#endif
