#include "report/latency/history.h"

#include <stdlib.h>
#include <string.h>

enum {
	STACKS_KEPT = 32, /* of one wait, about; with more samples, each stands for several */
	DUE_PERIODS = 2 /* after which a sample should have come */
};

/* Number 0 is the latest. */
static struct slice *slice_at(const struct history *history, uint32_t age)
{
	return &history->slices[(history->next + history->capacity - 1 - age) % history->capacity];
}

/* By name too, which an exec changes. */
static bool same_runner(const struct slice *a, const struct slice *b)
{
	return a->runner.tid == b->runner.tid && !strcmp(a->runner.comm, b->runner.comm);
}

static void copy_slice(struct slice *to, const struct slice *from)
{
	*to = *from;
	to->keys = from->depth ? malloc(from->depth * sizeof(*to->keys)) : NULL;
	if (to->keys)
		memcpy(to->keys, from->keys, from->depth * sizeof(*to->keys));
	else
		to->depth = 0;
}

void history_add(struct history *history, const struct slice *slice)
{
	struct slice *last = history->count ? slice_at(history, 0) : NULL;

	if (last && !slice->depth && same_runner(last, slice) &&
	    (!last->depth || slice->until - last->sampled_at < DUE_PERIODS * history->period)) {
		last->until = slice->until;
		return;
	}
	if (!history->slices && !(history->slices = calloc(history->capacity, sizeof(*slice))))
		return;
	free(history->slices[history->next].keys);
	copy_slice(&history->slices[history->next], slice);
	history->next = (history->next + 1) % history->capacity;
	history->count += history->count < history->capacity;
}

/* Only like slices merge, so that the time of each thread and of interrupts stays as it is. */
static void add_part(struct array *parts, const struct slice *slice, uint32_t samples_per_stack)
{
	struct slice *part;

	for (uint32_t i = parts->count; i--;) {
		part = (struct slice *)parts->items + i;
		if (!same_runner(part, slice) || part->activity != slice->activity ||
		    !part->depth != !slice->depth || part->is_overdue != slice->is_overdue)
			continue;
		if (part->depth && part->samples >= samples_per_stack)
			break;
		part->length += slice->length;
		part->samples += slice->samples;
		return;
	}
	part = array_push(parts, sizeof(*part));
	if (part)
		copy_slice(part, slice);
}

void history_explain(const struct history *history, uint64_t from, uint64_t to, struct array *parts)
{
	uint32_t age = 0, samples = 0;
	uint64_t start = from;

	for (; age < history->count && slice_at(history, age)->until > from; age++)
		samples += slice_at(history, age)->samples;
	/* Where the oldest began has been overwritten. */
	if (age && age == history->capacity)
		start = slice_at(history, --age)->until;
	while (age--) {
		struct slice slice = *slice_at(history, age);

		if (MIN(slice.until, to) <= start)
			continue;
		slice.length = MIN(slice.until, to) - start;
		start += slice.length;
		if (!slice.depth || slice.sampled_at < from) {
			slice.samples = slice.depth = 0;
			slice.activity = ACTIVITY_ON_CPU;
			slice.is_overdue = slice.length >= DUE_PERIODS * history->period;
		}
		add_part(parts, &slice, samples / STACKS_KEPT + 1);
	}
}

void history_forget_stacks(struct history *history)
{
	for (uint32_t i = 0; i < history->count; i++)
		history->slices[i].depth = 0;
}

void parts_free(struct array *parts)
{
	for (uint32_t i = 0; i < parts->count; i++)
		free(((struct slice *)parts->items)[i].keys);
	array_free(parts);
}

void history_free(struct history *history)
{
	parts_free(&(struct array){ history->slices, history->count, history->capacity });
}
