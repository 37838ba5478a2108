#include "report/waits.h"

#include <stdlib.h>

#include "base/error.h"

static int compare_tid(const void *key, const struct tree_node *node)
{
	return COMPARE(*(const uint64_t *)key, CONST_CONTAINER_OF(node, struct wait, node)->tid);
}

struct wait *waits_from(const struct waits *waits, uint64_t tid)
{
	return (struct wait *)tree_first_from(waits->by_tid, &tid, compare_tid);
}

struct wait *waits_find(const struct waits *waits, uint32_t tid)
{
	return (struct wait *)tree_find(waits->by_tid, &(uint64_t){ tid }, compare_tid);
}

void waits_remove(struct waits *waits, struct wait *wait)
{
	if (wait)
		tree_remove(&waits->by_tid, &(uint64_t){ wait->tid }, compare_tid);
	free(wait);
}

struct wait *waits_add(struct waits *waits, uint32_t tid, const struct stack *stack, uint32_t first)
{
	struct wait *wait =
		shortage_if_null(malloc(sizeof(*wait) + (stack->depth + 1) * sizeof(*wait->keys)));

	waits_remove(waits, waits_find(waits, tid));
	if (!wait)
		return NULL;
	wait->tid = tid;
	wait->end = stack->end;
	wait->depth = stack_keys(stack, first, wait->keys);
	tree_insert(&waits->by_tid, &wait->node, &(uint64_t){ tid }, compare_tid);
	return wait;
}

void waits_free(struct waits *waits)
{
	while (waits->by_tid)
		waits_remove(waits, (struct wait *)waits->by_tid);
}
