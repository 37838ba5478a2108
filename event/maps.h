/* The executable mappings of one address space. A new one replaces what it overlaps. */
#ifndef EVENT_MAPS_H
#define EVENT_MAPS_H

#include <stdbool.h>

#include "base/arena.h"
#include "event/mapped_files.h"

struct map {
	struct tree_node node;
	uint64_t start, end;
	uint64_t offset; /* in the file, of `start` */
	uint64_t time; /* when it was mapped; 0 if before the capture */
	struct mapped_file *file;
	uint32_t object; /* for the consumer, to remember what it made of the map; 0 at first */
	bool is_private; /* false if shared, or if the record did not say */
	uint8_t misses; /* how many audits in a row have not found it in /proc */
};

/* Where the maps of all address spaces come from and go back to. Zeroed, it is empty. */
struct map_pool {
	struct arena arena;
	struct tree_node *unused;
	struct mapped_files files;
	uint32_t used; /* maps */
};

/* A zeroed struct is empty. */
struct maps {
	struct tree_node *root;
	struct map *last_found;
};

/* The map that holds ADDRESS, or NULL. */
struct map *maps_find(struct maps *maps, uint64_t address);

/* The first map that ends above ADDRESS, or NULL. */
struct map *maps_next(const struct maps *maps, uint64_t address);

/* The bytes of the maps that are in use, and of their files. */
size_t map_pool_size(const struct map_pool *pool);

/* These leave out what there is no memory for, so an address is at worst unknown. */
void maps_erase(struct maps *maps, struct map_pool *pool, uint64_t start, uint64_t end);
void maps_add(struct maps *maps, struct map_pool *pool, const struct map *map);
void maps_copy(struct maps *to, struct map_pool *pool, const struct maps *from);

/* Removes those that were mapped before TIME. */
void maps_erase_older(struct maps *maps, struct map_pool *pool, uint64_t time);

void maps_clear(struct maps *maps, struct map_pool *pool);

#endif
