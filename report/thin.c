/*
 * The light stacks of an event are laid end to end, each as long as its weight, in the order of a
 * walk through the tree of callers. Those that lie under a comb with even steps stay. So a stack's
 * chance follows its weight, which makes every estimate unbiased, and all that runs below one chain
 * of callers is side by side, which puts that chain's weight off by less than one step.
 */
#include "report/thin.h"

#include <stdlib.h>

#include "base/error.h"
#include "report/balance.h"

struct comb {
	uint64_t limit; /* a lighter stack is thinned */
	uint64_t weight, samples; /* of all such */
	uint64_t teeth, step, phase;
	uint64_t laid; /* how much of the weight has its place */
	uint64_t parts, parts_given; /* of the stacks that stay */
};

struct thinning {
	struct profile *profile;
	struct comb *combs; /* by event */
	uint32_t *roots; /* by path */
	uint64_t *places; /* by path: the light weight below it, then where the next of that goes */
	struct array kept; /* of struct kept */
	enum balance_effort effort;
};

static struct comb *comb_of(const struct thinning *thinning, uint32_t path)
{
	const struct profile *profile = thinning->profile;
	uint32_t context = profile_path(profile, thinning->roots[path])->location;

	return &thinning->combs[profile_context(profile, context)->event];
}

/* A count without callers is as small as its correction would be. */
static bool is_light(const struct thinning *thinning, const struct count *count)
{
	return thinning->roots[count->path] != count->path &&
	       count->weight < comb_of(thinning, count->path)->limit;
}

static void weigh(struct thinning *thinning, uint64_t least)
{
	const struct profile *profile = thinning->profile;

	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct totals *totals = profile_event(profile, i);
		uint64_t usual = MAX(totals->weight / MAX(totals->samples, 1), 1);

		thinning->combs[i].limit = MIN(least, INT64_MAX / usual) * usual;
	}
	for (uint32_t i = 0; i < profile->paths.count; i++) {
		uint32_t parent = profile_path(profile, i)->parent;

		thinning->roots[i] = parent == TABLE_NONE ? i : thinning->roots[parent];
	}
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);

		if (!is_light(thinning, count))
			continue;
		thinning->places[count->path] += count->weight;
		comb_of(thinning, count->path)->weight += count->weight;
		comb_of(thinning, count->path)->samples += count->samples;
	}
}

/* The phase must have nothing to do with the stacks, yet be the same for the same input. */
static uint64_t set_comb(struct comb *comb, uint64_t seed)
{
	seed = (seed + comb->weight) * 0x9e3779b97f4a7c15;
	comb->teeth = MAX(comb->weight / comb->limit, 1);
	comb->step = MAX(comb->weight / comb->teeth, 1);
	comb->phase = (seed ^ seed >> 32) % comb->step;
	return comb->teeth;
}

static void lay_out(struct thinning *thinning)
{
	const struct profile *profile = thinning->profile;
	uint64_t *places = thinning->places;

	for (uint32_t i = profile->paths.count; i--;)
		if (profile_path(profile, i)->parent != TABLE_NONE)
			places[profile_path(profile, i)->parent] += places[i];
	for (uint32_t i = 0; i < profile->paths.count; i++) {
		uint32_t parent = profile_path(profile, i)->parent;
		uint64_t *next =
			parent == TABLE_NONE ? &comb_of(thinning, i)->laid : &places[parent];
		uint64_t weight = places[i];

		places[i] = *next;
		*next += weight;
	}
}

static uint64_t teeth_before(const struct comb *comb, uint64_t place)
{
	return MIN((place + comb->phase) / comb->step, comb->teeth);
}

/* A stack that goes becomes its own correction. */
static void comb_count(struct thinning *thinning, struct count *count)
{
	const struct comb *comb = comb_of(thinning, count->path);
	uint64_t *place = &thinning->places[count->path], first = teeth_before(comb, *place);
	struct kept kept = { count->path, count->location, (uint32_t)(comb - thinning->combs),
			     USUAL_PARTS };

	if (teeth_before(comb, *place += count->weight) > first) {
		array_append(&thinning->kept, &kept, 1, sizeof(kept));
	} else {
		count->path = thinning->roots[count->path];
		count->is_correction = true;
	}
}

/* FITTED is the number of stacks that will stay, or 0 if their weights are to be left even. */
static void comb_all(struct thinning *thinning, uint64_t fitted)
{
	const struct profile *profile = thinning->profile;
	struct balance balance;

	balance_init(&balance, profile, fitted, thinning->effort);
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		struct count *count = profile_count_at(profile, i);

		if (!is_light(thinning, count))
			continue;
		balance_add(&balance, count);
		comb_count(thinning, count);
	}
	balance_fit(&balance, thinning->kept.items, thinning->kept.count);
}

static void merge_counts(struct profile *profile, const uint32_t *paths)
{
	uint32_t count = profile->counts.count;

	table_clear(&profile->counts);
	for (uint32_t i = 0; i < count; i++) {
		struct count old = *profile_count_at(profile, i), *merged;

		if (old.is_correction && !old.samples && !old.weight)
			continue;
		old.path = paths ? paths[old.path] : old.path;
		merged = table_get(&profile->counts, &old);
		merged->samples += old.samples;
		merged->weight += old.weight;
	}
}

/* How much of WHOLE the next PARTS stand for. All together stand for exactly WHOLE. */
static uint64_t share_of(const struct comb *comb, uint64_t whole, uint32_t parts)
{
	uint64_t rest = whole % comb->parts;

	return parts * (whole / comb->parts) + (comb->parts_given + parts) * rest / comb->parts -
	       comb->parts_given * rest / comb->parts;
}

static void reweigh(struct thinning *thinning, const struct kept *kept)
{
	struct table *counts = &thinning->profile->counts;
	struct comb *comb = &thinning->combs[kept->event];
	struct count wanted = { kept->path, kept->location, false,
				share_of(comb, comb->samples, kept->parts),
				share_of(comb, comb->weight, kept->parts) };
	struct count *count,
		*correction = table_get(counts, &(struct count){ thinning->roots[kept->path],
								 kept->location, true, 0, 0 });

	comb->parts_given += kept->parts;
	if (!correction)
		return;
	count = table_at(counts, table_find(counts, &wanted));
	correction->samples += count->samples - wanted.samples;
	correction->weight += count->weight - wanted.weight;
	*count = wanted;
}

static void reweigh_all(struct thinning *thinning)
{
	const struct kept *kept = thinning->kept.items;

	for (uint32_t i = 0; i < thinning->kept.count; i++)
		thinning->combs[kept[i].event].parts += kept[i].parts;
	for (uint32_t i = 0; i < thinning->kept.count; i++)
		reweigh(thinning, &kept[i]);
}

/* PATHS has room for a number for each. */
static void drop_unused_paths(struct profile *profile, uint32_t *paths)
{
	uint32_t count = profile->paths.count;

	for (uint32_t i = 0; i < count; i++)
		paths[i] = false;
	for (uint32_t i = 0; i < profile->counts.count; i++)
		paths[profile_count_at(profile, i)->path] = true;
	for (uint32_t i = count; i--;)
		if (paths[i] && profile_path(profile, i)->parent != TABLE_NONE)
			paths[profile_path(profile, i)->parent] = true;
	table_clear(&profile->paths);
	for (uint32_t i = 0; i < count; i++) {
		struct path path = *profile_path(profile, i);

		if (path.parent != TABLE_NONE)
			path.parent = paths[path.parent];
		if (paths[i])
			paths[i] = table_intern(&profile->paths, &path);
	}
	merge_counts(profile, paths);
}

static bool run(struct thinning *thinning, uint64_t least)
{
	struct profile *profile = thinning->profile;
	uint32_t events = 0;
	uint64_t teeth = 0;

	weigh(thinning, least);
	for (uint32_t i = 0; i < profile->events.count; i++) {
		teeth += MIN(set_comb(&thinning->combs[i], least + profile->counts.count),
			     profile->counts.count);
		events += thinning->combs[i].weight != 0;
	}
	if (!array_reserve(&thinning->kept, MIN(teeth, profile->counts.count), sizeof(struct kept)))
		return false;
	lay_out(thinning);
	comb_all(thinning, events == 1 ? teeth : 0);
	for (uint32_t i = 0; i < profile->events.count; i++)
		profile_event(profile, i)->thinned =
			MAX(profile_event(profile, i)->thinned, thinning->combs[i].weight);
	merge_counts(profile, NULL);
	reweigh_all(thinning);
	drop_unused_paths(profile, thinning->roots);
	return true;
}

static bool thin(struct profile *profile, uint64_t least, enum balance_effort effort)
{
	size_t paths = (size_t)profile->paths.count + 1;
	struct thinning thinning = {
		profile,
		.combs = shortage_if_null(calloc(profile->events.count + 1, sizeof(struct comb))),
		.roots = shortage_if_null(calloc(paths, sizeof(uint32_t))),
		.places = shortage_if_null(calloc(paths, sizeof(uint64_t))),
		.effort = effort,
	};
	/* With their indexes in place, rewriting the tables cannot fail. */
	bool ok = least < 2 || (thinning.combs && thinning.roots && thinning.places &&
				table_reserve(&profile->paths, 1) &&
				table_reserve(&profile->counts, 1) && run(&thinning, least));

	free(thinning.combs);
	free(thinning.roots);
	free(thinning.places);
	array_free(&thinning.kept);
	return ok;
}

bool thin_stacks(struct profile *profile, uint64_t least)
{
	return thin(profile, least, BALANCE_QUICK);
}

bool thin_stacks_with_care(struct profile *profile, uint64_t least)
{
	return thin(profile, least, BALANCE_THOROUGH);
}
