#include "report/balance.h"

#include <stdlib.h>

enum {
	STACK_COUNT_LIMIT = 8192, /* among more, chance moves no share by much */
	TARGET_LIMIT = 256,
	TARGET_PART = 100, /* of all, which a location must have below it */
	LEAST_STACKS = 3, /* that it must be expected in */
	ROUNDS = 8,
	ONE = 1 << 12,
	MOST_FACTOR = 4
};

struct share_below {
	uint64_t weight;
	uint32_t last_stack; /* so that recursion counts once */
	uint32_t target; /* its number plus one, if it is one */
};

struct fitting {
	uint32_t factor; /* in parts of ONE */
	uint32_t targets[TARGET_LIMIT / 32]; /* a bit for each that the stack goes through */
};

void balance_init(struct balance *balance, const struct profile *profile, uint64_t staying,
		  enum balance_effort effort)
{
	*balance = (struct balance){ .profile = profile };
	if (!staying || staying > STACK_COUNT_LIMIT)
		return;
	balance->target_limit = MIN(effort / (uint32_t)staying, TARGET_LIMIT);
	balance->shares = calloc(profile->locations.count, sizeof(struct share_below));
}

void balance_add(struct balance *balance, const struct count *count)
{
	struct path path = { count->path, count->location };

	balance->weight += count->weight;
	balance->stacks++;
	for (; balance->shares && path.parent != TABLE_NONE;
	     path = *profile_path(balance->profile, path.parent)) {
		struct share_below *share = &balance->shares[path.location];

		share->weight += share->last_stack == balance->stacks ? 0 : count->weight;
		share->last_stack = balance->stacks;
	}
}

/* Gives each target the sum of factors that it should have. The first is that of all stacks. */
static uint32_t choose_targets(const struct balance *balance, uint32_t stacks,
			       uint32_t sums[TARGET_LIMIT])
{
	uint64_t usual = MAX(balance->weight / stacks, 1);
	uint32_t limit = balance->target_limit, count = limit;

	sums[0] = stacks * ONE;
	for (uint64_t least = MAX(balance->weight / TARGET_PART, LEAST_STACKS * usual);
	     count == limit; least += least / 2) {
		count = 1;
		for (uint32_t i = 0; i < balance->profile->locations.count; i++) {
			struct share_below *share = &balance->shares[i];

			share->target = 0;
			if (share->weight < least || share->weight > balance->weight - least ||
			    count == limit)
				continue;
			sums[count] = (uint32_t)(share->weight * ONE / usual);
			share->target = ++count;
		}
	}
	return count;
}

static void mark_targets(const struct balance *balance, const struct kept *kept,
			 struct fitting *fitting)
{
	*fitting = (struct fitting){ ONE, { 1 } };
	for (struct path path = { kept->path, kept->location }; path.parent != TABLE_NONE;
	     path = *profile_path(balance->profile, path.parent)) {
		uint32_t target = balance->shares[path.location].target;

		if (target--)
			fitting->targets[target / 32] |= 1U << target % 32;
	}
}

/* Scales the stacks that go through the target, and the others, so that both have their due. */
static void fit_target(struct fitting *all, uint32_t count, uint32_t target, uint32_t due)
{
	uint32_t sums[2] = { 0 }, dues[2] = { count * ONE - MIN(due, count * ONE), due }, scales[2];

	for (uint32_t i = 0; i < count; i++)
		sums[all[i].targets[target / 32] >> target % 32 & 1] += all[i].factor;
	for (uint32_t i = 0; i < 2; i++)
		scales[i] = (uint32_t)MIN((uint64_t)dues[i] * ONE / MAX(sums[i], 1),
					  (uint64_t)MOST_FACTOR * ONE);
	for (uint32_t i = 0; sums[1] && i < count; i++) {
		uint32_t factor = all[i].factor *
				  scales[all[i].targets[target / 32] >> target % 32 & 1] / ONE;

		all[i].factor = MIN(MAX(factor, ONE / MOST_FACTOR), ONE * MOST_FACTOR);
	}
}

void balance_fit(struct balance *balance, struct kept *kept, uint32_t count)
{
	bool fits =
		balance->shares && count > 2 * LEAST_STACKS && balance->weight < UINT64_MAX / ONE;
	struct fitting *all = fits ? calloc(count, sizeof(*all)) : NULL;
	uint32_t dues[TARGET_LIMIT], targets = all ? choose_targets(balance, count, dues) : 0,
				     carry = 0;

	for (uint32_t i = 0; all && i < count; i++)
		mark_targets(balance, &kept[i], &all[i]);
	for (uint32_t round = 0; round < ROUNDS; round++)
		for (uint32_t target = targets; target--;)
			fit_target(all, count, target, dues[target]);
	/* A few different weights pack far better than many. */
	for (uint32_t i = 0; all && i < count; i++) {
		carry += all[i].factor * USUAL_PARTS;
		kept[i].parts = carry / ONE;
		carry %= ONE;
	}
	free(all);
	free(balance->shares);
}
