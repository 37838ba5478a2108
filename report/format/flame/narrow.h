/* The ends of the stacks that are too narrow to draw, which the page carries for its search. */
#ifndef REPORT_FORMAT_FLAME_NARROW_H
#define REPORT_FORMAT_FLAME_NARROW_H

#include "report/format/flame/graph.h"

struct narrow {
	const struct graph *graph;
	struct calltree tree; /* a root's number is the branch of the graph that it stands on */
	struct table names; /* the labels in the tree */
	uint64_t unit; /* 0 if all are there; else lighter ones were drawn by lot, to weigh this */
};

/* narrow_free() is due even on failure, which is for lack of memory. */
bool narrow_build(struct narrow *narrow, const struct graph *graph);

/* Writes the names, each on a line of XML text. */
void narrow_write_names(struct out *out, const struct narrow *narrow);

/*
 * Writes what stands on BRANCH of the graph as a JSON list of calls. A call is a list too: the
 * number of its name, its own weight, then its calls.
 */
void narrow_write_calls(struct out *out, const struct narrow *narrow, uint32_t branch);

void narrow_free(struct narrow *narrow);

#endif
