#include "report/aggregator.h"

#include <string.h>

#include "report/names.h"
#include "report/prune.h"
#include "report/thin.h"

enum stage {
	NOT_PRUNING,
	TO_MERGE_FUNCTIONS,
	TO_PRUNE,
	KERNEL_MERGED
};

enum {
	DESCRIPTION_SLOTS =
		(sizeof(struct counted) + sizeof(struct location) - 1) / sizeof(struct location),
	THINNING_PART = 5, /* of the stacks that one step gives up */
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
 * Gives up detail, what is least missed first: addresses that the view does not show, then most
 * of the rare stacks. Only if the sampled addresses alone fill the budget do they give way too.
 */
static bool free_some(struct aggregator *aggregator)
{
	struct profile *profile = aggregator->profile;
	struct dsos *dsos = &aggregator->session->dsos;
	uint64_t samples = 0;

	for (uint32_t i = 0; i < profile->events.count; i++)
		samples += profile_event(profile, i)->samples;
	if (aggregator->stage == TO_MERGE_FUNCTIONS) {
		aggregator->stage = TO_PRUNE;
		aggregator->least_path -= aggregator->least_path / THINNING_PART;
		aggregator->least_leaf /= 2;
		session_complete(aggregator->session);
		return (aggregator->needs_addresses && !crowded_by_leaves(profile)) ||
		       names_merge_functions(profile, dsos, false);
	}
	if (aggregator->least_path <= samples && !crowded_by_leaves(profile)) {
		aggregator->least_path += aggregator->least_path / (THINNING_PART - 1) + 1;
		return thin_stacks(profile, aggregator->least_path) && prune_locations(profile);
	}
	/* Reading kallsyms is slow, so it waits until names are at stake. */
	if (2 * aggregator->least_leaf > NAMED_WORTH && aggregator->stage != KERNEL_MERGED) {
		aggregator->stage = KERNEL_MERGED;
		return names_merge_functions(profile, dsos, true);
	}
	aggregator->least_leaf = MAX(2 * aggregator->least_leaf, 2);
	return aggregator->least_leaf <= 2 * samples * NAMED_WORTH &&
	       prune_leaves(profile, dsos, aggregator->least_leaf);
}

/* False if there is no room for it now. */
static bool count(struct aggregator *aggregator, const struct counted *counted,
		  const struct location *keys)
{
	struct profile *profile = aggregator->profile;
	struct count *entry;

	if (aggregator->full) {
		profile_event(profile, counted->context.event)->unplaced += counted->weight;
		return true;
	}
	if (aggregator->stage || !profile_make_room(profile, counted->depth))
		return false;
	entry = profile_count_keys(profile, &counted->context, keys, counted->depth);
	entry->samples += counted->samples;
	entry->weight += counted->weight;
	return true;
}

/* Gives how many slots of the backlog it has got through. */
static uint32_t count_backlog(struct aggregator *aggregator)
{
	struct location *slots = aggregator->backlog.items;
	struct counted counted;
	uint32_t done = 0;

	for (; done < aggregator->backlog.count; done += DESCRIPTION_SLOTS + counted.depth) {
		memcpy(&counted, slots + done, sizeof(counted));
		if (!count(aggregator, &counted, slots + done + DESCRIPTION_SLOTS))
			break;
	}
	aggregator->backlog.count -= done;
	if (aggregator->backlog.count)
		memmove(slots, slots + done, aggregator->backlog.count * sizeof(*slots));
	else
		array_free(&aggregator->backlog);
	return done;
}

bool aggregator_step(struct aggregator *aggregator)
{
	uint32_t reached;

	if (!aggregator->stage)
		return false;
	aggregator->full = !free_some(aggregator);
	if (!aggregator->full && !has_slack(aggregator->profile))
		return true;
	reached = aggregator->stage;
	aggregator->stage = NOT_PRUNING;
	/* If not even the first stack fits, pruning must go on from where it was. */
	if (!count_backlog(aggregator) && aggregator->backlog.count)
		aggregator->stage = reached;
	else if (aggregator->backlog.count)
		aggregator->stage = TO_MERGE_FUNCTIONS;
	return aggregator->stage;
}

static bool put_off(struct aggregator *aggregator, const struct counted *counted,
		    const struct location *keys)
{
	struct location description[DESCRIPTION_SLOTS] = { 0 };

	memcpy(description, counted, sizeof(*counted));
	return aggregator->session->recording->live &&
	       aggregator->backlog.count * sizeof(*keys) <
		       aggregator->profile->budget / BACKLOG_PART &&
	       array_reserve(&aggregator->backlog, DESCRIPTION_SLOTS + counted->depth,
			     sizeof(*keys)) &&
	       array_append(&aggregator->backlog, description, DESCRIPTION_SLOTS, sizeof(*keys)) &&
	       array_append(&aggregator->backlog, keys, counted->depth, sizeof(*keys));
}

void aggregator_add(struct aggregator *aggregator, const struct counted *counted,
		    const struct location *keys)
{
	while (!count(aggregator, counted, keys)) {
		aggregator->stage = MAX(aggregator->stage, TO_MERGE_FUNCTIONS);
		if (put_off(aggregator, counted, keys))
			return;
		if (!aggregator_step(aggregator) && !aggregator->full &&
		    !profile_make_room(aggregator->profile, counted->depth))
			aggregator->stage = TO_PRUNE;
	}
}

void totals_add(struct totals *totals, const struct counted *counted, enum stack_end end)
{
	totals->samples += counted->samples;
	totals->weight += counted->weight;
	totals->cut += end ? counted->weight : 0;
	totals->cut_by_copy += end == STACK_COPY_ENDS ? counted->weight : 0;
}
