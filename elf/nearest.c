#include "elf/nearest.h"

#include <string.h>

#include "base/macros.h"
#include "base/sort.h"
#include "base/text.h"

bool nearest_init(struct nearest *nearest, const uint64_t *addresses, uint32_t count,
		  struct arena *arena)
{
	*nearest = (struct nearest){ .addresses = addresses, .count = count };
	nearest->last = arena_array(arena, count, 2 * sizeof(struct candidate));
	if (nearest->last)
		nearest->longest = nearest->last + count;
	return nearest->last != NULL;
}

uint32_t nearest_slot(struct nearest *nearest, uint64_t start)
{
	const uint64_t *addresses = nearest->addresses;
	uint32_t slot = nearest->hint;

	if ((slot < nearest->count && addresses[slot] < start) ||
	    (slot && addresses[slot - 1] >= start))
		nearest->hint =
			(uint32_t)search_u64(addresses, nearest->count, sizeof(start), start);
	return nearest->hint;
}

bool nearest_wants(struct nearest *nearest, uint64_t start, uint64_t end)
{
	uint32_t slot = nearest_slot(nearest, start);

	/* Even a function that ends before the address shows that a label in it names nothing. */
	return slot < nearest->count &&
	       (start >= nearest->last[slot].start || end > nearest->last[slot].start);
}

bool candidate_beats(const struct candidate *a, const struct candidate *b)
{
	int order;

	if (!b->name || a->start != b->start)
		return !b->name || a->start > b->start;
	if (a->sized != b->sized)
		return a->sized;
	if (!*a->name || !*b->name)
		return *a->name;
	order = COMPARE(a->demerits, b->demerits);
	if (!order)
		order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return (order ? order : strcmp(a->name, b->name)) < 0;
}

static bool reaches_further(const struct candidate *a, const struct candidate *b)
{
	return a->end && a->sized && (a->end == b->end ? candidate_beats(a, b) : a->end > b->end);
}

void nearest_offer(struct nearest *nearest, const struct candidate *candidate)
{
	uint32_t slot = nearest_slot(nearest, candidate->start);

	if (slot == nearest->count)
		return;
	if (candidate_beats(candidate, &nearest->last[slot]))
		nearest->last[slot] = *candidate;
	if (reaches_further(candidate, &nearest->longest[slot]))
		nearest->longest[slot] = *candidate;
}

void nearest_finish(struct nearest *nearest)
{
	struct candidate last = { 0 }, longest = { 0 };

	for (uint32_t i = 0; i < nearest->count; i++) {
		uint64_t address = nearest->addresses[i];
		struct candidate *answer = &nearest->last[i];
		bool covered;

		if (answer->name)
			last = *answer;
		if (reaches_further(&nearest->longest[i], &longest))
			longest = nearest->longest[i];
		/* A label inside a function does not take its addresses, nor those after it. */
		covered = last.name && *last.name && address < last.end &&
			  (last.sized || last.start >= longest.end);
		*answer = covered		  ? last
			  : address < longest.end ? longest
						  : (struct candidate){ 0 };
	}
}

uint8_t name_demerits(const char *name)
{
	size_t underscores = strspn(name, "_");
	bool marker = underscores &&
		      (ends_with(name, "text") || ends_with(name, "text_start") ||
		       ends_with(name, "text_end") || ends_with(name, "text_begin") ||
		       starts_with(name, "__start_") || starts_with(name, "__stop_") ||
		       starts_with(name, "__init_") || starts_with(name, "__indirect_thunk_"));
	/* These would win over memcmp, strchr and strrchr by being shorter. */
	bool from_bsd = !strcmp(name, "bcmp") || !strcmp(name + (*name == 'r'), "index");

	return (uint8_t)(MIN(underscores, 3) * DEMERIT_UNDERSCORE + (marker ? DEMERIT_MARKER : 0) +
			 (from_bsd ? DEMERIT_OUTDATED : 0));
}
