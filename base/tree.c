#include "base/tree.h"

#include "base/macros.h"

static uint32_t height(const struct tree_node *node)
{
	return node ? node->height : 0;
}

static void measure(struct tree_node *node)
{
	node->height = MAX(height(node->child[0]), height(node->child[1])) + 1;
}

/* Lifts the child on SIDE into its parent's place. */
static void rotate(struct tree_node **link, int side)
{
	struct tree_node *parent = *link, *child = parent->child[side];

	parent->child[side] = child->child[!side];
	child->child[!side] = parent;
	measure(parent);
	measure(child);
	*link = child;
}

static void balance(struct tree_node **link)
{
	struct tree_node *node = *link;
	int side = height(node->child[1]) > height(node->child[0]);
	struct tree_node *taller = node->child[side];

	if (!taller || taller->height <= height(node->child[!side]) + 1) {
		measure(node);
		return;
	}
	if (taller->child[!side] && taller->child[!side]->height > height(taller->child[side]))
		rotate(&node->child[side], !side);
	rotate(link, side);
}

void tree_insert(struct tree_node **root, struct tree_node *node, const void *key,
		 tree_compare *compare)
{
	if (!*root) {
		*node = (struct tree_node){ .height = 1 };
		*root = node;
		return;
	}
	tree_insert(&(*root)->child[compare(key, *root) > 0], node, key, compare);
	balance(root);
}

static struct tree_node *remove_first(struct tree_node **root)
{
	struct tree_node *first = *root;

	if (!first->child[0]) {
		*root = first->child[1];
		return first;
	}
	first = remove_first(&first->child[0]);
	balance(root);
	return first;
}

void tree_remove(struct tree_node **root, const void *key, tree_compare *compare)
{
	struct tree_node *node = *root;
	int order;

	if (!node)
		return;
	order = compare(key, node);
	if (order) {
		tree_remove(&node->child[order > 0], key, compare);
	} else if (node->child[1]) {
		struct tree_node *next = remove_first(&node->child[1]);

		*next = *node;
		*root = next;
	} else {
		*root = node->child[0];
		return;
	}
	balance(root);
}

struct tree_node *tree_find(struct tree_node *root, const void *key, tree_compare *compare)
{
	int order;

	while (root && (order = compare(key, root)) != 0)
		root = root->child[order > 0];
	return root;
}

struct tree_node *tree_first_from(struct tree_node *root, const void *key, tree_compare *compare)
{
	struct tree_node *best = NULL;

	while (root) {
		int after = compare(key, root) > 0;

		if (!after)
			best = root;
		root = root->child[after];
	}
	return best;
}
