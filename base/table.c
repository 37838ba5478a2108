#include "base/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

HOT_INLINE uint32_t key_word(const void *key, uint32_t offset)
{
	uint32_t word;

	memcpy(&word, (const char *)key + offset, sizeof(word));
	return word;
}

HOT_INLINE bool keys_equal(const struct table *table, const void *a, const void *b)
{
	for (uint32_t i = 0; i < table->key_size; i += 4)
		if (key_word(a, i) != key_word(b, i))
			return false;
	return true;
}

HOT_INLINE uint32_t hash_of(const struct table *table, const void *key)
{
	/* A file cannot know the address, and so cannot choose keys that collide. */
	uint32_t hash = (uint32_t)(uintptr_t)table->slots;

	for (uint32_t i = 0; i < table->key_size; i += 4) {
		hash = (hash ^ key_word(key, i)) * 0x9e3779b1;
		hash ^= hash >> 15;
	}
	return hash;
}

HOT_INLINE uint32_t first_slot(const struct table *table, uint32_t hash)
{
	return (uint32_t)((uint64_t)(hash * 0x85ebca6b) * table->slot_count >> 32);
}

void table_prefetch(const struct table *table, const void *key)
{
	if (table->slots)
		__builtin_prefetch(&table->slots[first_slot(table, hash_of(table, key))]);
}

/*
 * The slot that holds KEY, or the empty one where it belongs. The bits of a slot that no item's
 * number needs hold some of the hash, its MARK, so that other keys' items are seldom fetched.
 */
HOT_INLINE uint32_t *find_slot(const struct table *table, const void *key, uint32_t *mark)
{
	uint32_t hash = hash_of(table, key), slot = first_slot(table, hash);

	*mark = hash & ~table->number_bits;
	for (uint32_t held; (held = table->slots[slot]);) {
		if ((held ^= *mark) <= table->number_bits &&
		    keys_equal(table, key, table_at(table, held - 1)))
			break;
		slot = slot + 1 < table->slot_count ? slot + 1 : 0;
	}
	return &table->slots[slot];
}

static uint32_t slots_for(uint32_t capacity)
{
	return capacity + capacity / 2 + 1;
}

size_t table_bytes(const struct table *table, uint32_t capacity)
{
	return (size_t)capacity * table->item_size + slots_for(capacity) * sizeof(uint32_t);
}

bool table_reserve(struct table *table, uint32_t capacity)
{
	uint32_t *slots;
	void *items;

	if (capacity <= table->capacity && table->slots)
		return true;
	capacity = MAX(capacity, table->capacity);
	if (!capacity || capacity > INT32_MAX / (table->item_size + 8U))
		return false;
	items = shortage_if_null(realloc(table->items, (size_t)capacity * table->item_size));
	if (!items)
		return false;
	table->items = items;
	slots = shortage_if_null(realloc(table->slots, slots_for(capacity) * sizeof(*slots)));
	if (!slots)
		return false;
	table->capacity = capacity;
	table->slot_count = slots_for(capacity);
	table->slots = memset(slots, 0, table->slot_count * sizeof(*slots));
	table->number_bits = UINT32_MAX >> __builtin_clz(capacity);
	for (uint32_t i = 0, mark; i < table->count; i++) {
		uint32_t *slot = find_slot(table, table_at(table, i), &mark);

		*slot = mark | (i + 1);
	}
	return true;
}

uint32_t table_find(const struct table *table, const void *key)
{
	uint32_t mark;

	return table->slots ? (*find_slot(table, key, &mark) & table->number_bits) - 1 : TABLE_NONE;
}

uint32_t table_intern(struct table *table, const void *key)
{
	uint32_t *slot, mark;
	char *item;

	if (!table->slots && !table_reserve(table, 16))
		return TABLE_NONE;
	slot = find_slot(table, key, &mark);
	if (*slot)
		return (*slot ^ mark) - 1;
	if (table->count == table->capacity) {
		if (!table_reserve(table, table->capacity + table->capacity / 2 + 1))
			return TABLE_NONE;
		slot = find_slot(table, key, &mark);
	}
	item = table_at(table, table->count);
	/* For so few bytes, a call of memcpy() or memset() costs more than the search. */
	for (uint32_t i = 0; i < table->item_size; i += 4)
		__builtin_memcpy(item + i,
				 &(uint32_t){ i < table->key_size ? key_word(key, i) : 0 }, 4);
	*slot = mark | ++table->count;
	return table->count - 1;
}

void *table_get(struct table *table, const void *key)
{
	uint32_t index = table_intern(table, key);

	return index == TABLE_NONE ? NULL : table_at(table, index);
}

void table_clear(struct table *table)
{
	table->count = 0;
	if (table->slots)
		memset(table->slots, 0, table->slot_count * sizeof(*table->slots));
}

void table_drop_index(struct table *table)
{
	free(table->slots);
	table->slots = NULL;
}

void table_free(struct table *table)
{
	free(table->items);
	free(table->slots);
	*table = (struct table){ .item_size = table->item_size, .key_size = table->key_size };
}
