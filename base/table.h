/*
 * A hash table that numbers its items in order of arrival. An item is a struct whose first
 * bytes are its key, without padding. Both are a multiple of four in size. Growth moves the items.
 */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

#define TABLE_NONE UINT32_MAX

/* An empty table of TYPE, whose key is all that comes before the member FIRST_VALUE. */
#define TABLE_OF(type, first_value) \
	((struct table){ .item_size = sizeof(type), .key_size = offsetof(type, first_value) })

/* An empty table whose items are all key. */
#define TABLE_OF_KEYS(type) ((struct table){ .item_size = sizeof(type), .key_size = sizeof(type) })

struct table {
	void *items;
	uint32_t count, capacity;
	uint32_t *slots; /* item numbers plus one; rebuilt when needed if NULL */
	uint32_t slot_count, number_bits; /* the second is a mask for a slot */
	uint16_t item_size, key_size;
};

HOT_INLINE void *table_at(const struct table *table, uint32_t index)
{
	return (char *)table->items + (size_t)index * table->item_size;
}

/* The number of the item with KEY, or TABLE_NONE. */
uint32_t table_find(const struct table *table, const void *key);

/* The number of the item with KEY, added with zero values if new. TABLE_NONE without memory. */
uint32_t table_intern(struct table *table, const void *key);

/* Tells the CPU that KEY will soon be looked up, so that several can wait for memory at once. */
void table_prefetch(const struct table *table, const void *key);

/* Like table_intern(), but gives the item, or NULL. */
void *table_get(struct table *table, const void *key);

/* Makes room for CAPACITY items, so that adding them cannot fail. */
bool table_reserve(struct table *table, uint32_t capacity);

/* The memory that a table of this kind takes at CAPACITY items. */
size_t table_bytes(const struct table *table, uint32_t capacity);

/*
 * Forgets the items but leaves their bytes. A caller can filter a table in place by copying
 * each old item out, in order, and adding what it wants to keep.
 */
void table_clear(struct table *table);

/* Frees the memory that only lookups need. table_find() finds nothing until the next intern. */
void table_drop_index(struct table *table);

void table_free(struct table *table);

#endif
