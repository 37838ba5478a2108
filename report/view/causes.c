#include "report/view/causes.h"

#include <string.h>

#include "base/sort.h"

static struct cause command_of(const struct cause *cause)
{
	return (struct cause){ .delay = cause->delay,
			       .comm = cause->comm,
			       .activity = cause->activity };
}

static bool add_weight(struct table *causes, const struct cause *key, uint64_t weight)
{
	struct cause *cause = table_get(causes, key);

	if (cause)
		cause->weight += weight;
	return cause != NULL;
}

static bool add_count(struct table *causes, const struct trails *trails, const struct count *count)
{
	struct trail trail = trail_of(trails, count);
	const struct context *context = trail.context;
	struct cause key = { .delay = context->delay, .comm = context->comm };

	if (context->activity == ACTIVITY_IRQ || context->activity == ACTIVITY_SOFTIRQ)
		key.activity = context->activity;
	if (!add_weight(causes, &key, count->weight))
		return false;
	/* Thinning moves callers from one wait to another, but no function's own time. */
	key.length = profile_event(trails->profile, context->event)->thinned ? 1 : trail.length;
	memcpy(key.labels, trail.labels, key.length * sizeof(*key.labels));
	return add_weight(causes, &key, count->weight);
}

static int compare(const void *left, const void *right, const void *profile)
{
	const struct cause *a = left, *b = right;
	int order = COMPARE(a->delay, b->delay);

	if (!order)
		order = COMPARE(b->command_weight, a->command_weight);
	if (!order)
		order = strcmp(profile_string(profile, a->comm), profile_string(profile, b->comm));
	if (!order)
		order = COMPARE(a->activity, b->activity);
	if (!order)
		order = COMPARE(!b->length, !a->length);
	if (!order)
		order = COMPARE(b->weight, a->weight);
	for (uint32_t i = 0; !order && i < MIN(a->length, b->length); i++)
		order = label_compare(profile, a->labels[i], b->labels[i]);
	return order ? order : COMPARE(a->length, b->length);
}

bool causes_build(struct table *causes, const struct profile *profile)
{
	struct trails trails;
	bool ok = trails_init(&trails, profile);

	*causes = TABLE_OF(struct cause, weight);
	for (uint32_t i = 0; ok && i < profile->counts.count; i++)
		ok = add_count(causes, &trails, profile_count_at(profile, i));
	trails_free(&trails);
	for (uint32_t i = 0; ok && i < causes->count; i++) {
		struct cause *cause = table_at(causes, i), key = command_of(cause);

		cause->command_weight =
			((const struct cause *)table_at(causes, table_find(causes, &key)))->weight;
	}
	table_drop_index(causes);
	sort(causes->items, causes->count, sizeof(struct cause), compare, profile);
	return ok;
}
