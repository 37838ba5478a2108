#include "base/sort.h"

#include <string.h>

#include "base/macros.h"

enum {
	SHORT_RUN = 12
};

struct sorter {
	size_t size;
	sort_compare *compare;
	const void *context;
};

HOT_INLINE int before(const struct sorter *sorter, const char *a, const char *b)
{
	return sorter->compare(a, b, sorter->context) < 0;
}

HOT_INLINE void swap(const struct sorter *sorter, char *a, char *b)
{
	for (size_t i = 0; i < sorter->size; i += sizeof(uint32_t)) {
		uint32_t from_a, from_b;

		memcpy(&from_a, a + i, sizeof(from_a));
		memcpy(&from_b, b + i, sizeof(from_b));
		memcpy(a + i, &from_b, sizeof(from_b));
		memcpy(b + i, &from_a, sizeof(from_a));
	}
}

static void sift_down(const struct sorter *sorter, char *items, size_t parent, size_t count)
{
	size_t size = sorter->size;

	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count &&
		    before(sorter, items + child * size, items + (child + 1) * size))
			child++;
		if (!before(sorter, items + parent * size, items + child * size))
			break;
		swap(sorter, items + parent * size, items + child * size);
	}
}

static void heap_sort(const struct sorter *sorter, char *items, size_t count)
{
	for (size_t i = count / 2; i--;)
		sift_down(sorter, items, i, count);
	while (--count) {
		swap(sorter, items, items + count * sorter->size);
		sift_down(sorter, items, 0, count);
	}
}

static void insertion_sort(const struct sorter *sorter, char *items, size_t count)
{
	size_t size = sorter->size;

	for (size_t i = 1; i < count; i++)
		for (char *at = items + i * size; at > items && before(sorter, at, at - size);
		     at -= size)
			swap(sorter, at, at - size);
}

/* Splits the items around the middle one and returns the index where that one ends up. */
static size_t partition(const struct sorter *sorter, char *items, size_t count)
{
	size_t size = sorter->size;
	char *end = items + count * size, *low = items, *high = end;

	swap(sorter, items, items + count / 2 * size);
	for (;;) {
		do
			low += size;
		while (low < end && before(sorter, low, items));
		do
			high -= size;
		while (high > items && before(sorter, items, high));
		if (low >= high)
			break;
		swap(sorter, low, high);
	}
	swap(sorter, items, high);
	return (size_t)(high - items) / size;
}

/* Quicksort, until a depth of SPLITS says that the input defeats it. */
static void quick_sort(const struct sorter *sorter, char *items, size_t count, uint32_t splits)
{
	while (count > SHORT_RUN) {
		size_t pivot;

		if (!splits--) {
			heap_sort(sorter, items, count);
			return;
		}
		pivot = partition(sorter, items, count);
		quick_sort(sorter, items + (pivot + 1) * sorter->size, count - pivot - 1, splits);
		count = pivot;
	}
	insertion_sort(sorter, items, count);
}

void sort(void *items, size_t count, size_t item_size, sort_compare *compare, const void *context)
{
	struct sorter sorter = { item_size, compare, context };

	quick_sort(&sorter, items, count, 64);
}

int sort_by_u64(const void *a, const void *b, const void *context)
{
	(void)context;
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

size_t search_u64(const void *items, size_t count, size_t item_size, uint64_t value)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		const char *middle = (const char *)items + (low + half) * item_size;

		/* Without a branch, which could only be guessed. */
		low += (count - half) & -(size_t)(*(const uint64_t *)middle < value);
		count = half;
	}
	return low;
}
