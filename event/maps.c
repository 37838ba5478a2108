#include "event/maps.h"

#include "base/macros.h"

/* Each fork copies its parent's maps, so a small file could describe billions. */
enum {
	POOL_LIMIT = 256 << 20
};

static int compare_address(const void *key, const struct tree_node *node)
{
	const struct map *map = CONST_CONTAINER_OF(node, struct map, node);
	uint64_t address = *(const uint64_t *)key;

	return address < map->start ? -1 : address >= map->end;
}

static bool insert_copy(struct maps *maps, struct map_pool *pool, const struct map *model)
{
	struct map *map = (struct map *)pool->unused;

	if (map)
		pool->unused = map->node.child[0];
	else if (pool->arena.size > POOL_LIMIT || !(map = arena_alloc(&pool->arena, sizeof(*map))))
		return false;
	*map = *model;
	map->misses = 0;
	if (map->file)
		map->file->users++;
	pool->used++;
	tree_insert(&maps->root, &map->node, &map->start, compare_address);
	return true;
}

static void release(struct map_pool *pool, struct tree_node *node)
{
	mapped_files_drop(&pool->files, CONTAINER_OF(node, struct map, node)->file);
	pool->used--;
	node->child[0] = pool->unused;
	pool->unused = node;
}

struct map *maps_find(struct maps *maps, uint64_t address)
{
	struct map *map = maps->last_found;

	if (!map || address < map->start || address >= map->end)
		maps->last_found = (struct map *)tree_find(maps->root, &address, compare_address);
	return maps->last_found;
}

struct map *maps_next(const struct maps *maps, uint64_t address)
{
	return (struct map *)tree_first_from(maps->root, &address, compare_address);
}

size_t map_pool_size(const struct map_pool *pool)
{
	return pool->used * sizeof(struct map) + pool->files.size;
}

void maps_erase(struct maps *maps, struct map_pool *pool, uint64_t start, uint64_t end)
{
	struct map *map;

	maps->last_found = NULL;
	while (start < end && (map = maps_next(maps, start)) && map->start < end) {
		struct map tail = *map;
		bool keeps_head = map->start < start;

		if (keeps_head)
			map->end = start;
		else
			tree_remove(&maps->root, &tail.start, compare_address);
		if (tail.end > end) {
			tail.offset += end - tail.start;
			tail.start = end;
			insert_copy(maps, pool, &tail);
		}
		/* Only now, as it may be the last user of the tail's file. */
		if (!keeps_head)
			release(pool, &map->node);
	}
}

void maps_erase_older(struct maps *maps, struct map_pool *pool, uint64_t time)
{
	uint64_t from = 0;

	for (struct map *map; (map = maps_next(maps, from));) {
		from = map->end;
		if (map->time < time)
			maps_erase(maps, pool, map->start, map->end);
	}
}

void maps_add(struct maps *maps, struct map_pool *pool, const struct map *map)
{
	if (map->start >= map->end)
		return;
	maps_erase(maps, pool, map->start, map->end);
	insert_copy(maps, pool, map);
}

static void copy_subtree(struct maps *to, struct map_pool *pool, const struct tree_node *node)
{
	if (!node || !insert_copy(to, pool, CONST_CONTAINER_OF(node, struct map, node)))
		return;
	copy_subtree(to, pool, node->child[0]);
	copy_subtree(to, pool, node->child[1]);
}

void maps_copy(struct maps *to, struct map_pool *pool, const struct maps *from)
{
	maps_clear(to, pool);
	copy_subtree(to, pool, from->root);
}

static void release_subtree(struct map_pool *pool, struct tree_node *node)
{
	if (!node)
		return;
	release_subtree(pool, node->child[0]);
	release_subtree(pool, node->child[1]);
	release(pool, node);
}

void maps_clear(struct maps *maps, struct map_pool *pool)
{
	release_subtree(pool, maps->root);
	*maps = (struct maps){ 0 };
}
