#include "base/array.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/shortage.h"

bool array_reserve(struct array *array, size_t more, size_t item_size)
{
	size_t capacity, limit;
	void *items;

	if (more <= array->capacity - array->count)
		return true;
	limit = INT32_MAX / item_size;
	if (more > limit - array->count)
		return false;
	capacity = MAX(array->count + more, array->capacity + array->capacity / 2 + 8);
	capacity = MIN(capacity, limit);
	items = shortage_if_null(realloc(array->items, capacity * item_size));
	if (!items)
		return false;
	array->items = items;
	array->capacity = (uint32_t)capacity;
	return true;
}

void *array_push(struct array *array, size_t item_size)
{
	if (!array_reserve(array, 1, item_size))
		return NULL;
	return memset((char *)array->items + array->count++ * item_size, 0, item_size);
}

bool array_append(struct array *array, const void *items, size_t count, size_t item_size)
{
	if (!count)
		return true;
	if (!array_reserve(array, count, item_size))
		return false;
	memcpy((char *)array->items + array->count * item_size, items, count * item_size);
	array->count += (uint32_t)count;
	return true;
}

void array_free(struct array *array)
{
	free(array->items);
	*array = (struct array){ 0 };
}
