/* Lists that grow at the end. Growth moves the items, so hold indexes, not pointers. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed struct is an empty array. Every call on one array passes the same item size. */
struct array {
	void *items;
	uint32_t count, capacity;
};

/* Makes room for MORE items without adding them. */
bool array_reserve(struct array *array, size_t more, size_t item_size);

/* Adds a zeroed item and returns it. NULL if there is no memory. */
void *array_push(struct array *array, size_t item_size);

/* Adds copies of COUNT items. */
bool array_append(struct array *array, const void *items, size_t count, size_t item_size);

void array_free(struct array *array);

#endif
