/*
 * Every row of a report has a tree, so all their branches together would be many times the
 * profile. A first pass therefore only adds each chain's weight to a cell chosen by its hash.
 * A cell never holds too little, so the second pass can leave out whatever lands in a light one.
 */
#include "report/view/calltree.h"

#include <stdlib.h>

enum {
	SKETCH_FULL = 1 << 15, /* what a cell holds at the least weight */
	SMALLEST_SKETCH = 1 << 12,
	LARGEST_SKETCH = 1 << 18,
};

HOT_INLINE uint32_t hash_on(uint32_t hash, struct label label)
{
	hash = (hash ^ label.what ^ (uint32_t)label.kind << 30) * 0x9e3779b1 + label.where;
	return (hash ^ hash >> 15) * 0x85ebca6b;
}

HOT_INLINE uint16_t *cell_of(const struct calltree *tree, uint32_t hash)
{
	return &tree->sketch[hash >> 8 & tree->sketch_mask];
}

static uint32_t hash_chain(uint32_t hash, const struct label *labels, uint32_t count,
			   int32_t direction)
{
	for (uint32_t i = 0; i < count; i++)
		hash = hash_on(hash, labels[(int32_t)i * direction]);
	return hash;
}

static void sketch_chain(struct calltree *tree, uint32_t hash, const struct label *labels,
			 uint32_t count, int32_t direction, uint64_t weight)
{
	uint32_t amount =
		(uint32_t)((double)MIN(weight, tree->least) / (double)tree->least * SKETCH_FULL) +
		1;
	uint32_t first = tree->whole_chains ? count - 1 : 0;

	hash = hash_chain(hash, labels, first, direction);
	for (uint32_t i = first; i < count; i++) {
		uint16_t *cell;

		hash = hash_on(hash, labels[(int32_t)i * direction]);
		cell = cell_of(tree, hash);
		*cell = (uint16_t)MIN(*cell + amount, SKETCH_FULL);
	}
}

uint32_t calltree_extend(struct calltree *tree, uint32_t parent, struct label label,
			 uint64_t weight)
{
	struct branch key = { .parent = parent, .label = label };
	uint32_t index;

	tree->is_full = tree->limit && tree->branches.count >= tree->limit;
	index = tree->is_full ? TABLE_NONE : table_intern(&tree->branches, &key);
	if (index == TABLE_NONE)
		tree->failed = true;
	else
		calltree_at(tree, index)->weight += weight;
	return index;
}

uint32_t calltree_add(struct calltree *tree, uint32_t root, const struct label *labels,
		      uint32_t count, int32_t direction, uint64_t weight)
{
	struct label top = { .where = root };
	uint32_t hash = hash_on(0, top), branch;

	if (tree->sketching) {
		sketch_chain(tree, hash, labels, count, direction, weight);
		return TABLE_NONE;
	}
	branch = calltree_extend(tree, TABLE_NONE, top, weight);
	if (tree->sketch && tree->whole_chains &&
	    *cell_of(tree, hash_chain(hash, labels, count, direction)) < SKETCH_FULL)
		return TABLE_NONE;
	for (uint32_t i = 0; i < count && branch != TABLE_NONE; i++) {
		struct label label = labels[(int32_t)i * direction];

		hash = hash_on(hash, label);
		if (tree->sketch && !tree->whole_chains && *cell_of(tree, hash) < SKETCH_FULL)
			return TABLE_NONE;
		branch = calltree_extend(tree, branch, label, weight);
	}
	return branch;
}

struct ordering {
	const struct calltree *tree;
	sort_compare *compare;
	const void *context;
};

static int compare_branches(const void *left, const void *right, const void *context)
{
	const struct ordering *ordering = context;
	const struct branch *a = calltree_at(ordering->tree, *(const uint32_t *)left);
	const struct branch *b = calltree_at(ordering->tree, *(const uint32_t *)right);

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return ordering->compare(a, b, ordering->context);
}

static bool put_in_order(struct calltree *tree, const struct ordering *ordering)
{
	tree->order = malloc(((size_t)tree->branches.count + 1) * sizeof(*tree->order));
	if (!tree->order)
		return false;
	for (uint32_t i = 0; i < tree->branches.count; i++)
		if (calltree_at(tree, i)->weight >= tree->least)
			tree->order[tree->kept++] = i;
	sort(tree->order, tree->kept, sizeof(*tree->order), compare_branches, ordering);
	for (uint32_t i = tree->kept; i--;) {
		uint32_t parent = calltree_at(tree, tree->order[i])->parent;

		if (parent == TABLE_NONE)
			tree->roots = i;
		else
			calltree_at(tree, parent)->children = i;
	}
	return true;
}

bool calltree_build(struct calltree *tree, uint64_t least, uint32_t size, calltree_feed *feed,
		    sort_compare *compare, const void *context)
{
	uint32_t cells = SMALLEST_SKETCH;

	*tree = (struct calltree){ .branches = TABLE_OF(struct branch, children), .least = least };
	while (cells < LARGEST_SKETCH && cells / 16 < size)
		cells *= 2;
	if (least > 1 && (tree->sketch = calloc(cells, sizeof(*tree->sketch)))) {
		tree->sketch_mask = cells - 1;
		tree->sketching = true;
		feed(context, tree);
		tree->sketching = false;
	}
	feed(context, tree);
	free(tree->sketch);
	tree->sketch = NULL;
	return !tree->failed && put_in_order(tree, &(struct ordering){ tree, compare, context });
}

uint32_t calltree_root(const struct calltree *tree, uint32_t root)
{
	return table_find(&tree->branches,
			  &(struct branch){ .parent = TABLE_NONE, .label.where = root });
}

uint32_t calltree_child(const struct calltree *tree, uint32_t parent, uint32_t index)
{
	index += parent == TABLE_NONE ? tree->roots : calltree_at(tree, parent)->children;
	if (index >= tree->kept || calltree_at(tree, tree->order[index])->parent != parent)
		return TABLE_NONE;
	return tree->order[index];
}

void calltree_free(struct calltree *tree)
{
	table_free(&tree->branches);
	free(tree->order);
}
