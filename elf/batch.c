#include "elf/batch.h"

#include "base/sort.h"
#include "elf/demangle.h"
#include "elf/image.h"

/* Many queries are split into a few parts, which bounds both the memory and the passes. */
enum {
	SMALLEST_PART = 8192,
	MOST_PARTS = 8
};

struct queries queries_take_dso(struct queries *queries)
{
	struct queries part = { queries->items, 0, queries->sink };

	while (part.count < queries->count && part.items[part.count].dso == part.items[0].dso)
		part.count++;
	queries->items += part.count;
	queries->count -= part.count;
	return part;
}

bool batch_shifted(const void *context, const struct query *query, uint64_t *address)
{
	*address = query->offset + *(const uint64_t *)context;
	return true;
}

bool batch_in_file(const void *context, const struct query *query, uint64_t *address)
{
	return image_address_of(context, query->offset, address);
}

uint32_t queries_place(struct queries queries, batch_place *place, const void *context,
		       struct placed_query *placed, uint64_t *addresses)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < queries.count; i++) {
		placed[count].query = &queries.items[i];
		count += place(context, &queries.items[i], &placed[count].address);
	}
	sort(placed, count, sizeof(*placed), sort_by_u64, NULL);
	for (uint32_t i = 0; i < count; i++)
		addresses[i] = placed[i].address;
	return count;
}

static void give_answers(const struct batch *batch, const struct lookup_sink *sink)
{
	struct symbol_answer answer = { 0 };
	const char *demangled = NULL;
	char text[NAME_LIMIT];

	for (uint32_t i = 0; i < batch->nearest.count; i++) {
		const struct candidate *found = &batch->nearest.last[i];
		const struct placed_query *placed = &batch->placed[i];

		if (!found->name)
			continue;
		if (found->name != demangled)
			answer.name =
				batch->verbatim ? found->name : demangle(found->name, false, text);
		demangled = found->name;
		answer.start = placed->query->offset - (placed->address - found->start);
		answer.owner = batch->owners ? batch->owners[i] : NULL;
		if (*answer.name)
			sink->symbol(sink->context, placed->query, &answer);
	}
}

static enum dso_problem run_part(struct queries queries, batch_place *place,
				 const void *place_context, batch_search *search,
				 const void *search_context)
{
	struct batch batch = { 0 };
	struct placed_query *placed = arena_array(&batch.arena, queries.count, sizeof(*placed));
	uint64_t *addresses = arena_array(&batch.arena, queries.count, sizeof(*addresses));
	enum dso_problem problem = PROBLEM_NO_MEMORY;
	uint32_t count = 0;

	if (placed && addresses)
		count = queries_place(queries, place, place_context, placed, addresses);
	if (placed && addresses && nearest_init(&batch.nearest, addresses, count, &batch.arena)) {
		batch.placed = placed;
		problem = count ? search(search_context, &batch) : PROBLEM_NONE;
	}
	if (!problem)
		give_answers(&batch, queries.sink);
	arena_free(&batch.arena);
	return problem;
}

enum dso_problem batch_run(struct queries queries, batch_place *place, const void *place_context,
			   batch_search *search, const void *search_context)
{
	uint32_t part_size = MAX(SMALLEST_PART, queries.count / MOST_PARTS);
	enum dso_problem problem = PROBLEM_NONE;

	for (uint32_t done = 0; !problem && done < queries.count;) {
		struct queries part = { queries.items + done, MIN(part_size, queries.count - done),
					queries.sink };

		problem = run_part(part, place, place_context, search, search_context);
		if (problem == PROBLEM_NO_MEMORY && part.count > SMALLEST_PART / 8) {
			part_size = part.count / 2;
			problem = PROBLEM_NONE;
		} else {
			done += part.count;
		}
	}
	return problem;
}
