/* Merges chains of labels into trees, keeping only the branches that reach a given weight. */
#ifndef REPORT_VIEW_CALLTREE_H
#define REPORT_VIEW_CALLTREE_H

#include "base/sort.h"
#include "report/view/label.h"

struct branch {
	uint32_t parent; /* TABLE_NONE for a root, whose label holds only its number in `where` */
	struct label label;
	uint32_t children; /* where they start in `order` */
	uint64_t weight;
};

struct calltree {
	struct table branches;
	uint32_t *order; /* the branches that were kept, by parent; roots come last */
	uint32_t kept, roots; /* how many, and where the roots start */
	uint64_t least;
	uint32_t limit; /* on the branches; 0 for none */
	uint16_t *sketch; /* for each hash of a chain, more than its weight */
	uint32_t sketch_mask;
	bool whole_chains; /* a chain counts only for chains that are the same to their end */
	bool sketching, failed;
	bool is_full; /* it has failed at its limit */
};

/* Makes the same calls to calltree_add() each time that it is called. */
typedef void calltree_feed(const void *context, struct calltree *tree);

/*
 * Builds the trees and orders siblings with COMPARE, which is given two branches. SIZE is about
 * the number of chains. calltree_free() is due even on failure, which is for lack of memory.
 * FEED may set `limit` and `whole_chains` before it adds anything.
 */
bool calltree_build(struct calltree *tree, uint64_t least, uint32_t size, calltree_feed *feed,
		    sort_compare *compare, const void *context);

/*
 * Adds COUNT labels, from LABELS on in steps of DIRECTION (1 or -1), below root number ROOT.
 * Gives the last one's branch, or TABLE_NONE if that is known to be too light.
 */
uint32_t calltree_add(struct calltree *tree, uint32_t root, const struct label *labels,
		      uint32_t count, int32_t direction, uint64_t weight);

/* Adds WEIGHT to one child of PARENT, however light, and gives it. */
uint32_t calltree_extend(struct calltree *tree, uint32_t parent, struct label label,
			 uint64_t weight);

/* The branch of root number ROOT, or TABLE_NONE. */
uint32_t calltree_root(const struct calltree *tree, uint32_t root);

/* A branch's child number INDEX, or with TABLE_NONE for PARENT a root; TABLE_NONE past the last. */
uint32_t calltree_child(const struct calltree *tree, uint32_t parent, uint32_t index);

HOT_INLINE struct branch *calltree_at(const struct calltree *tree, uint32_t index)
{
	return (struct branch *)tree->branches.items + index;
}

void calltree_free(struct calltree *tree);

#endif
