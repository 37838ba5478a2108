/*
 * A table is rewritten by clearing it and adding its old items again in order. Each old item
 * gives at most one new one, so none is overwritten before it has been read.
 */
#include "report/prune.h"

#include <stdlib.h>

#include "base/error.h"

static uint32_t *numbers_for(const struct table *table)
{
	return shortage_if_null(calloc((size_t)table->count + 1, sizeof(uint32_t)));
}

/* Fills PATHS with the new number of each. */
static void rewrite_paths(struct profile *profile, uint32_t *paths, const uint32_t *moved)
{
	uint32_t count = profile->paths.count;

	table_clear(&profile->paths);
	for (uint32_t i = 0; i < count; i++) {
		struct path path = *profile_path(profile, i);

		if (path.parent != TABLE_NONE)
			path = (struct path){ paths[path.parent], moved[path.location] };
		paths[i] = table_intern(&profile->paths, &path);
	}
}

static void rewrite_counts(struct profile *profile, const uint32_t *paths, const uint32_t *moved)
{
	uint32_t count = profile->counts.count;

	table_clear(&profile->counts);
	for (uint32_t i = 0; i < count; i++) {
		struct count old = *profile_count_at(profile, i), *merged;

		old.path = paths[old.path];
		old.location = moved[old.location];
		merged = table_get(&profile->counts, &old);
		merged->samples += old.samples;
		merged->weight += old.weight;
	}
}

/* With their indexes in place, adding to the tables cannot fail. */
static bool have_indexes(struct profile *profile)
{
	return table_reserve(&profile->locations, 1) && table_reserve(&profile->paths, 1) &&
	       table_reserve(&profile->counts, 1);
}

static void rewrite_locations(struct profile *profile, uint32_t *moved)
{
	uint32_t count = profile->locations.count;

	for (uint32_t i = 0; i < profile->paths.count; i++)
		if (profile_path(profile, i)->parent != TABLE_NONE)
			moved[profile_path(profile, i)->location] = true;
	for (uint32_t i = 0; i < profile->counts.count; i++)
		moved[profile_count_at(profile, i)->location] = true;
	table_clear(&profile->locations);
	for (uint32_t i = 0; i < count; i++) {
		struct location old = *profile_location(profile, i);

		if (i >= MARKER_COUNT && !moved[i])
			continue;
		moved[i] = table_intern(&profile->locations, &old);
		if (old.frame)
			profile_location(profile, moved[i])->frame = old.frame;
	}
}

bool prune_locations(struct profile *profile)
{
	uint32_t *moved = numbers_for(&profile->locations), *paths = numbers_for(&profile->paths);
	bool ok = moved && paths && have_indexes(profile);

	if (ok) {
		rewrite_locations(profile, moved);
		rewrite_paths(profile, paths, moved);
		rewrite_counts(profile, paths, moved);
	}
	free(moved);
	free(paths);
	return ok;
}

bool prune_contexts(struct profile *profile)
{
	uint32_t count = profile->contexts.count, *moved = numbers_for(&profile->contexts);

	if (!moved)
		return false;
	table_clear(&profile->contexts);
	for (uint32_t i = 0; i < count; i++) {
		struct context old = *profile_context(profile, i);

		moved[i] = table_intern(&profile->contexts, &old);
	}
	for (uint32_t i = 0; i < profile->paths.count; i++)
		if (profile_path(profile, i)->parent == TABLE_NONE)
			profile_path(profile, i)->location =
				moved[profile_path(profile, i)->location];
	free(moved);
	return prune_locations(profile);
}

static uint32_t *samples_by_location(const struct profile *profile)
{
	uint32_t *samples = numbers_for(&profile->locations);

	for (uint32_t i = 0; samples && i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);

		samples[count->location] += (uint32_t)MAX(count->samples, !count->is_correction);
	}
	return samples;
}

bool prune_leaves(struct profile *profile, const struct dsos *dsos, uint64_t least)
{
	uint32_t *samples = samples_by_location(profile);

	if (!samples)
		return false;
	/* One that is also a caller stays, or it would lose its name there too. */
	for (uint32_t i = 0; i < profile->paths.count; i++)
		if (profile_path(profile, i)->parent != TABLE_NONE)
			samples[profile_path(profile, i)->location] = 0;
	for (uint32_t i = MARKER_COUNT; i < profile->locations.count; i++) {
		struct location *location = profile_location(profile, i);
		const struct dso *dso = dsos_at(dsos, location->object);
		bool unnamed = location->grain == GRAIN_ADDRESS &&
			       (dso->identity.kind == DSO_FILE ||
				dso->identity.kind == DSO_UNKNOWN || dso->problem);

		if (samples[i] && (uint64_t)samples[i] * (unnamed ? 1 : NAMED_WORTH) < least)
			*location = (struct location){ 0, location->object, GRAIN_OBJECT, 0 };
	}
	free(samples);
	return prune_locations(profile);
}

bool prune_alike(struct profile *profile)
{
	uint32_t *first = numbers_for(&profile->frames);

	if (!first)
		return false;
	for (uint32_t i = MARKER_COUNT; i < profile->locations.count; i++) {
		struct location *location = profile_location(profile, i);

		if (location->frame && first[location->frame])
			*location = *profile_location(profile, first[location->frame]);
		else
			first[location->frame] = i;
	}
	free(first);
	return prune_locations(profile);
}

uint32_t prune_count_leaves(const struct profile *profile)
{
	uint32_t *samples = samples_by_location(profile), leaves = 0;

	for (uint32_t i = 0; samples && i < profile->locations.count; i++)
		leaves += samples[i] != 0;
	free(samples);
	return leaves;
}
