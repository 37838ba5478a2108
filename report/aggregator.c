#include "report/aggregator.h"

#include <string.h>

#include "report/names.h"
#include "report/prune.h"

enum stage {
	NOT_PRUNING,
	TO_MERGE_FUNCTIONS,
	TO_PRUNE,
	KERNEL_MERGED
};

enum {
	DESCRIPTION_SLOTS =
		(sizeof(struct counted) + sizeof(struct location) - 1) / sizeof(struct location),
	BACKLOG_PART = 8 /* of the profile's budget */
};

/* Enough has been freed for pruning to be rare. */
static bool is_roomy(const struct table *table)
{
	return table->count <= table->capacity - table->capacity / 4;
}

static bool has_slack(const struct profile *profile)
{
	return is_roomy(&profile->locations) && is_roomy(&profile->paths) &&
	       is_roomy(&profile->counts);
}

static bool crowded_by_leaves(const struct profile *profile)
{
	return prune_count_leaves(profile) >
	       MIN(profile->counts.capacity / 3, profile->locations.capacity / 2);
}

/*
 * Gives up detail, what is least missed first: addresses that the view does not show, then rare
 * callers. Only if the sampled addresses alone fill the budget do they give way too.
 */
static bool free_some(struct counter *counter)
{
	struct profile *profile = counter->profile;
	struct dsos *dsos = &counter->session->dsos;
	uint64_t samples = 0;

	for (uint32_t i = 0; i < profile->events.count; i++)
		samples += profile_event(profile, i)->samples;
	if (counter->stage == TO_MERGE_FUNCTIONS) {
		counter->stage = TO_PRUNE;
		counter->least_path /= 2;
		counter->least_leaf /= 2;
		session_complete(counter->session);
		return (counter->needs_addresses && !crowded_by_leaves(profile)) ||
		       names_merge_functions(profile, dsos, false);
	}
	if (counter->least_path <= samples && !crowded_by_leaves(profile)) {
		counter->least_path = MAX(2 * counter->least_path, 2);
		return prune_paths(profile, counter->least_path) && prune_locations(profile);
	}
	/* Reading kallsyms is slow, so it waits until names are at stake. */
	if (2 * counter->least_leaf > NAMED_WORTH && counter->stage != KERNEL_MERGED) {
		counter->stage = KERNEL_MERGED;
		return names_merge_functions(profile, dsos, true);
	}
	counter->least_leaf = MAX(2 * counter->least_leaf, 2);
	return counter->least_leaf <= 2 * samples * NAMED_WORTH &&
	       prune_leaves(profile, dsos, counter->least_leaf);
}

/* False if there is no room for it now. */
static bool count(struct counter *counter, const struct counted *counted,
		  const struct location *keys)
{
	struct profile *profile = counter->profile;
	uint32_t locations[STACK_LIMIT + 1];
	struct count *entry;

	if (counter->full) {
		profile_event(profile, counted->context.event)->unplaced += counted->weight;
		return true;
	}
	if (counter->stage || !profile_make_room(profile, counted->depth))
		return false;
	for (uint32_t i = 0; i < counted->depth; i++)
		table_prefetch(&profile->locations, &keys[i]);
	for (uint32_t i = 0; i < counted->depth; i++)
		locations[i] = table_intern(&profile->locations, &keys[i]);
	entry = profile_count(profile, &counted->context, locations, counted->depth);
	entry->samples += counted->samples;
	entry->weight += counted->weight;
	return true;
}

/* Gives how many slots of the backlog it has got through. */
static uint32_t count_backlog(struct counter *counter)
{
	struct location *slots = counter->backlog.items;
	struct counted counted;
	uint32_t done = 0;

	for (; done < counter->backlog.count; done += DESCRIPTION_SLOTS + counted.depth) {
		memcpy(&counted, slots + done, sizeof(counted));
		if (!count(counter, &counted, slots + done + DESCRIPTION_SLOTS))
			break;
	}
	counter->backlog.count -= done;
	if (counter->backlog.count)
		memmove(slots, slots + done, counter->backlog.count * sizeof(*slots));
	else
		array_free(&counter->backlog);
	return done;
}

bool counter_step(struct counter *counter)
{
	uint32_t reached;

	if (!counter->stage)
		return false;
	counter->full = !free_some(counter);
	if (!counter->full && !has_slack(counter->profile))
		return true;
	reached = counter->stage;
	counter->stage = NOT_PRUNING;
	/* If not even the first stack fits, pruning must go on from where it was. */
	if (!count_backlog(counter) && counter->backlog.count)
		counter->stage = reached;
	else if (counter->backlog.count)
		counter->stage = TO_MERGE_FUNCTIONS;
	return counter->stage;
}

static bool put_off(struct counter *counter, const struct counted *counted,
		    const struct location *keys)
{
	struct location description[DESCRIPTION_SLOTS] = { 0 };

	memcpy(description, counted, sizeof(*counted));
	return counter->session->recording->live &&
	       counter->backlog.count * sizeof(*keys) < counter->profile->budget / BACKLOG_PART &&
	       array_reserve(&counter->backlog, DESCRIPTION_SLOTS + counted->depth,
			     sizeof(*keys)) &&
	       array_append(&counter->backlog, description, DESCRIPTION_SLOTS, sizeof(*keys)) &&
	       array_append(&counter->backlog, keys, counted->depth, sizeof(*keys));
}

void counter_add(struct counter *counter, const struct counted *counted,
		 const struct location *keys)
{
	while (!count(counter, counted, keys)) {
		counter->stage = MAX(counter->stage, TO_MERGE_FUNCTIONS);
		if (put_off(counter, counted, keys))
			return;
		if (!counter_step(counter) && !counter->full &&
		    !profile_make_room(counter->profile, counted->depth))
			counter->stage = TO_PRUNE;
	}
}

void totals_add(struct totals *totals, const struct counted *counted, enum stack_end end)
{
	totals->samples += counted->samples;
	totals->weight += counted->weight;
	totals->cut += end ? counted->weight : 0;
	totals->cut_by_copy += end == STACK_COPY_ENDS ? counted->weight : 0;
}
