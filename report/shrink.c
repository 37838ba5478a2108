/*
 * Detail goes in the order in which it is least missed: the lines of callers and of rarely
 * sampled addresses, the pids of small processes, most rare stacks, and last the rarest functions.
 */
#include "report/shrink.h"

#include <stdlib.h>

#include "base/sort.h"
#include "report/prune.h"
#include "report/thin.h"

/* The parts of all samples that earn an address its line, and a process its pid. */
enum {
	LINE_PART = 500,
	PID_PART = 50,
	STACKS_PER_PID = 500,
	PATHS_PER_LEAF = 3 /* a stack needs this many times a function's samples to stay */
};

struct tally {
	uint64_t *by_location, *by_function, *by_context, all;
	bool *is_caller;
	struct arena arena;
};

/* The function that LOCATION's inlined calls lie in. It must have a name. */
static uint32_t function_of(const struct profile *profile, const struct location *location)
{
	const struct frame *frame = profile_frame(profile, location->frame);

	while (frame->outer)
		frame = profile_frame(profile, frame->outer);
	return frame->function;
}

static bool count_samples(const struct profile *profile, struct tally *tally)
{
	*tally = (struct tally){ 0 };
	tally->by_location = arena_array(&tally->arena, profile->locations.count, sizeof(uint64_t));
	tally->by_function = arena_array(&tally->arena, profile->functions.count, sizeof(uint64_t));
	tally->by_context = arena_array(&tally->arena, profile->contexts.count, sizeof(uint64_t));
	tally->is_caller = arena_array(&tally->arena, profile->locations.count, sizeof(bool));
	if (!tally->by_location || !tally->by_function || !tally->by_context || !tally->is_caller)
		return false;
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		const struct path *path = profile_path(profile, count->path);
		const struct location *location = profile_location(profile, count->location);

		for (; path->parent != TABLE_NONE; path = profile_path(profile, path->parent))
			tally->is_caller[path->location] = true;
		tally->by_location[count->location] += count->samples;
		if (location->frame)
			tally->by_function[function_of(profile, location)] += count->samples;
		tally->by_context[path->location] += count->samples;
		tally->all += count->samples;
	}
	return true;
}

static bool widen_to_function(struct profile *profile, struct location *location)
{
	uint32_t index = function_of(profile, location);
	struct function function = *profile_function(profile, index);

	*location = (struct location){ function.start, location->object, GRAIN_FUNCTION, 0 };
	/* A function with no known start, from another program's file, needs a place of its own. */
	if (!function.start)
		location->offset = BIT(62) | index;
	return profile_add_frame(profile, location, &function, NULL);
}

static bool coarsen_location(struct profile *profile, const struct tally *tally, uint32_t index,
			     uint64_t least)
{
	struct location *location = profile_location(profile, index);
	uint64_t samples = tally->by_location[index];

	if (location->grain == GRAIN_ADDRESS && location->frame)
		return samples > MAX(tally->all / LINE_PART, least) ||
		       widen_to_function(profile, location);
	/* What is left of a function whose hot lines stay counts towards it. */
	if (location->frame)
		samples = tally->by_function[function_of(profile, location)];
	/* A caller keeps its name, unless even the one stack that is left does not fit. */
	if (samples < least / PATHS_PER_LEAF && (!tally->is_caller[index] || least > tally->all))
		*location = (struct location){
			0, location->grain == GRAIN_OBJECT ? 0 : location->object, GRAIN_OBJECT, 0
		};
	return true;
}

/* Processes of one command repeat each other's rows, so they need more to stay apart. */
static bool earns_pid(const struct profile *profile, const struct view *view,
		      const struct tally *tally, uint32_t index, uint64_t least)
{
	const struct context *context = profile_context(profile, index);

	/* The idle task keeps its pid, by which `diff` knows it. */
	if (!context->pid)
		return true;
	if (tally->by_context[index] < MAX(tally->all / PID_PART, least))
		return false;
	if (view_has(view, KEY_PID) || view_has(view, KEY_TID) ||
	    tally->by_context[index] / STACKS_PER_PID >= least)
		return true;
	for (uint32_t i = 0; i < profile->contexts.count; i++)
		if (profile_context(profile, i)->comm == context->comm &&
		    profile_context(profile, i)->pid != context->pid)
			return false;
	return true;
}

/* Gives up what has fewer than about LEAST samples, and sets *ALL to the number of samples. */
static bool coarsen(struct profile *profile, const struct view *view, uint64_t least, uint64_t *all)
{
	struct tally tally;
	bool ok = count_samples(profile, &tally);

	for (uint32_t i = MARKER_COUNT; ok && i < profile->locations.count; i++)
		ok = coarsen_location(profile, &tally, i, least);
	for (uint32_t i = 0; ok && i < profile->contexts.count; i++) {
		struct context *context = profile_context(profile, i);

		if (context->pid == UINT32_MAX && tally.by_context[i] < least / PATHS_PER_LEAF)
			context->comm = profile_function(profile, MARKER_PRUNED)->name;
		if (least > 1 && !earns_pid(profile, view, &tally, i, least)) {
			context->pid = context->tid = UINT32_MAX;
			context->process = 0;
		}
	}
	/* The threshold has to get past this without overflow. */
	*all = MIN(tally.all, BIT(56));
	arena_free(&tally.arena);
	return ok && prune_contexts(profile) && thin_stacks_with_care(profile, least) &&
	       prune_locations(profile);
}

/* Samples with the same callers compress best side by side. */
static int by_path(const void *left, const void *right, const void *context)
{
	const struct count *a = left, *b = right;

	(void)context;
	if (a->is_correction != b->is_correction)
		return a->is_correction - b->is_correction;
	return a->path != b->path ? COMPARE(a->path, b->path) : COMPARE(a->location, b->location);
}

bool shrink_to_fit(struct profile *profile, const struct view *view, uint64_t limit,
		   struct bytes *file, bool *shrunk)
{
	uint64_t all = UINT32_MAX;

	*shrunk = false;
	for (uint64_t least = 1;; least += least / 4 + 1) {
		table_drop_index(&profile->counts);
		sort(profile->counts.items, profile->counts.count, sizeof(struct count), by_path,
		     NULL);
		if (view->format->encode(file, view, profile, limit))
			return true;
		if (file->failed || least / 16 > all)
			return false;
		*shrunk = true;
		if (!coarsen(profile, view, least, &all)) {
			file->failed = true;
			return false;
		}
	}
}
