/* Sorting and searching. musl's qsort() is several times slower and, before 1.2.3, has no context.
 */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef int sort_compare(const void *a, const void *b, const void *context);

/* Sorts in place, in O(n log n) at worst; not stable. ITEM_SIZE is a multiple of four. */
void sort(void *items, size_t count, size_t item_size, sort_compare *compare, const void *context);

/* Orders items that begin with a uint64_t. */
int sort_by_u64(const void *a, const void *b, const void *context);

/* Of sorted items that begin with a uint64_t, the index of the first that is not below VALUE. */
size_t search_u64(const void *items, size_t count, size_t item_size, uint64_t value);

#endif
