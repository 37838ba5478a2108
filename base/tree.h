/* An ordered tree (AVL) whose nodes are members of the caller's structs. It allocates nothing. */
#ifndef BASE_TREE_H
#define BASE_TREE_H

#include <stdint.h>

struct tree_node {
	struct tree_node *child[2];
	uint32_t height;
};

/* Negative, zero or positive as KEY sorts before, with or after NODE. */
typedef int tree_compare(const void *key, const struct tree_node *node);

/* Adds NODE, whose KEY must not be in the tree yet. */
void tree_insert(struct tree_node **root, struct tree_node *node, const void *key,
		 tree_compare *compare);

/* Takes out the node with KEY, if there is one. */
void tree_remove(struct tree_node **root, const void *key, tree_compare *compare);

/* The node with KEY, or NULL. */
struct tree_node *tree_find(struct tree_node *root, const void *key, tree_compare *compare);

/* The first node that does not sort before KEY, or NULL. */
struct tree_node *tree_first_from(struct tree_node *root, const void *key, tree_compare *compare);

#endif
