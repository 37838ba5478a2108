/* The frames of a flame graph that are wide enough to draw. */
#ifndef REPORT_FORMAT_FLAME_GRAPH_H
#define REPORT_FORMAT_FLAME_GRAPH_H

#include "report/view/calltree.h"
#include "report/view/view.h"

enum {
	CHAIN_LIMIT = STEP_LIMIT + 2
};

/* What a label of the kind LABEL_OTHER holds in `where`. */
enum {
	HOLDS_COMMAND,
	HOLDS_ACTIVITY
};

/* What a frame has besides its branch. */
struct graph_frame {
	uint32_t source; /* the line that has most of its weight, or 0 */
	uint64_t at_source;
	uint64_t narrow; /* the weight of its callees that are not drawn */
};

struct graph {
	const struct view *view;
	const struct profile *profile;
	const struct totals *totals;
	struct calltree tree;
	struct graph_frame *frames; /* for each branch */
	uint64_t weight; /* of what the filters keep */
	uint32_t root; /* TABLE_NONE if that is nothing */
	uint32_t depth; /* the rows above the root */
};

/* A stack from its command to its leaf. */
struct chain {
	struct label labels[CHAIN_LIMIT];
	uint32_t sources[CHAIN_LIMIT];
};

/* graph_free() is due even on failure, which is for lack of memory. */
bool graph_build(struct graph *graph, const struct view *view, const struct profile *profile);

/* Gives the chain's length, which is 0 if the view leaves COUNT out. */
uint32_t graph_chain(const struct graph *graph, const struct count *count, struct chain *chain);

/* The branch that is drawn for LABEL on top of PARENT, or TABLE_NONE. */
uint32_t graph_callee(const struct graph *graph, uint32_t parent, struct label label);

/* Writes the whole name of a label of a chain, as XML. */
void graph_write_name(struct out *out, const struct graph *graph, struct label label);

void graph_free(struct graph *graph);

#endif
