#include "event/process/extents.h"

#include <string.h>
#include <sys/mman.h>

enum {
	SMALLEST_PAGE = 4096,
	GROWTH = 1 << 20 /* of the main stack: the gap that the kernel keeps below it */
};

struct extent {
	uint64_t start, end;
};

void extents_add(struct array *extents, const struct mapping *mapping)
{
	struct extent extent = { mapping->start, mapping->start + mapping->size };
	struct extent *last =
		extents->count ? (struct extent *)extents->items + extents->count - 1 : NULL;

	if (!(mapping->protection & PROT_WRITE))
		return;
	if (!strcmp(mapping->path, "[stack]"))
		extent.start = MAX(extent.start - MIN(extent.start, GROWTH), last ? last->end : 0);
	/* A stack in static data or on the heap can run on into the next anonymous mapping. */
	if (last && last->end == mapping->start && !mapping->identity.inode)
		last->end = extent.end;
	else
		array_append(extents, &extent, 1, sizeof(extent));
}

static uint64_t room_above(const struct array *extents, uint64_t sp)
{
	const struct extent *all = extents->items;
	uint32_t low = 0, high = extents->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (sp >= all[middle].end)
			low = middle + 1;
		else if (sp < all[middle].start)
			high = middle;
		else
			return all[middle].end - sp;
	}
	return 0;
}

bool extents_hold(const struct array *extents, uint64_t sp)
{
	return room_above(extents, sp) != 0;
}

uint32_t extents_limit(const struct array *extents, uint64_t sp, uint32_t size)
{
	uint64_t room = room_above(extents, sp);

	return (uint32_t)MIN(size, room ? room : SMALLEST_PAGE - sp % SMALLEST_PAGE);
}
