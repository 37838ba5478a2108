/* Sums one event of a profile by the view's sort keys. */
#ifndef REPORT_VIEW_ROWS_H
#define REPORT_VIEW_ROWS_H

#include "report/view/label.h"
#include "report/view/view.h"

struct row {
	uint32_t context;
	struct label label; /* `where` is a key's `place` */
	uint32_t last_visit; /* so that recursion counts once */
	uint64_t self, total; /* weights; without children they are equal */
	uint64_t samples; /* of its own */
};

struct rows {
	const struct view *view;
	const struct profile *profile;
	uint32_t event;
	uint32_t split; /* these two come from the keys */
	uint32_t (*place)(const struct profile *profile, struct step step);
	struct table table;
	uint32_t *order; /* of the rows that reach the view's limit, heaviest first */
	uint32_t shown;
	uint32_t visits;
};

/* A row that a stack goes through, and the index of the step at which it does. */
struct row_visit {
	uint32_t row, step;
};

/* A stack, and the rows that it counts for. */
struct visited_stack {
	struct step steps[STEP_LIMIT];
	struct row_visit visits[STEP_LIMIT];
	uint32_t depth, visit_count;
};

/* rows_free() is due even on failure, which is for lack of memory. */
bool rows_build(struct rows *rows, const struct view *view, const struct profile *profile,
		uint32_t event);

/*
 * Lists the rows that COUNT belongs to, each once: at the innermost step if that is one of its
 * steps, else at the OUTERMOST or the innermost of them. False without memory.
 */
bool rows_visit(struct rows *rows, const struct count *count, bool outermost,
		struct visited_stack *stack);

HOT_INLINE struct row *rows_at(const struct rows *rows, uint32_t index)
{
	return (struct row *)rows->table.items + index;
}

struct key_cell rows_cell(const struct rows *rows, const struct row *row);

void rows_free(struct rows *rows);

#endif
