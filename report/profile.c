#include "report/profile.h"

/* A table below this part of the budget may always grow, so that a late starter gets a share. */
enum {
	SMALL_TABLE_PART = 16
};

/* So many stay in a CPU's cache, and fetching them ahead would only cost instructions. */
enum {
	CACHED_LOCATIONS = 1024
};

static bool add_marker(struct profile *profile, enum marker marker, const char *name)
{
	struct location key = { .offset = marker, .grain = GRAIN_MARKER };
	struct location *location = table_get(&profile->locations, &key);
	struct function function = { .name = strings_add(&profile->strings, name),
				     .flags = FUNCTION_MARKER };

	return location && function.name && profile_add_frame(profile, location, &function, NULL);
}

const char *activity_name(enum activity activity)
{
	static const char *const names[ACTIVITY_COUNT] = {
		[ACTIVITY_ON_CPU] = "on-cpu",	[ACTIVITY_USER] = "user",
		[ACTIVITY_KERNEL] = "kernel",	[ACTIVITY_SOFTIRQ] = "softirq",
		[ACTIVITY_IRQ] = "irq",		[ACTIVITY_IDLE] = "idle",
		[ACTIVITY_OFF_CPU] = "off-cpu", [ACTIVITY_PREEMPTED] = "preempted",
	};

	return names[activity];
}

static bool begin(struct profile *profile, uint64_t budget, struct strings strings)
{
	*profile = (struct profile){
		.locations = TABLE_OF(struct location, frame),
		.contexts = TABLE_OF_KEYS(struct context),
		.paths = TABLE_OF_KEYS(struct path),
		.counts = TABLE_OF(struct count, samples),
		.functions = TABLE_OF_KEYS(struct function),
		.sources = TABLE_OF_KEYS(struct source_line),
		.frames = TABLE_OF_KEYS(struct frame),
		.strings = strings,
		.budget = budget,
	};
	return add_marker(profile, MARKER_PRUNED, "[pruned]") &&
	       add_marker(profile, MARKER_CUT, "[cut]");
}

bool profile_init(struct profile *profile, uint64_t budget)
{
	return begin(profile, budget, (struct strings){ 0 });
}

bool profile_restart(struct profile *profile)
{
	struct strings strings = profile->strings;

	profile->strings = (struct strings){ 0 };
	profile_free(profile);
	return begin(profile, profile->budget, strings);
}

void profile_free(struct profile *profile)
{
	table_free(&profile->locations);
	table_free(&profile->contexts);
	table_free(&profile->paths);
	table_free(&profile->counts);
	table_free(&profile->functions);
	table_free(&profile->sources);
	table_free(&profile->frames);
	array_free(&profile->objects);
	array_free(&profile->events);
	threads_free(&profile->threads);
	array_free(&profile->delays.worst);
	array_free(&profile->delays.threads);
	strings_free(&profile->strings);
}

static uint64_t size_of(const struct table *table)
{
	return table_bytes(table, table->capacity);
}

static bool grow(struct profile *profile, struct table *table, uint32_t more)
{
	uint64_t others = size_of(&profile->locations) + size_of(&profile->contexts) +
			  size_of(&profile->paths) + size_of(&profile->counts) - size_of(table);
	uint64_t allowed = MAX(profile->budget - MIN(others, profile->budget),
			       profile->budget / SMALL_TABLE_PART);
	uint32_t least = MAX(table->count + more, table->capacity + table->capacity / 8);

	for (uint32_t extra = table->capacity / 2 + 256; extra; extra /= 2)
		if (table_bytes(table, least + extra) <= allowed &&
		    table_reserve(table, least + extra))
			return true;
	return false;
}

HOT_INLINE bool has_room(struct profile *profile, struct table *table, uint32_t more)
{
	return table->count + more <= table->capacity || grow(profile, table, more);
}

bool profile_make_room(struct profile *profile, uint32_t depth)
{
	return has_room(profile, &profile->contexts, 1) &&
	       has_room(profile, &profile->locations, depth) &&
	       has_room(profile, &profile->paths, depth) && has_room(profile, &profile->counts, 1);
}

HOT_INLINE bool path_is(const struct profile *profile, uint32_t index, uint32_t parent,
			const struct location *key)
{
	const struct location *location;

	if (index >= profile->paths.count || profile_path(profile, index)->parent != parent)
		return false;
	location = profile_location(profile, profile_path(profile, index)->location);
	return location->offset == key->offset && location->object == key->object &&
	       location->grain == key->grain;
}

/* The path from PARENT through KEY, or TABLE_NONE. */
HOT_INLINE uint32_t find_path(struct profile *profile, uint32_t parent, const struct location *key)
{
	uint32_t hash = ((uint32_t)key->offset + (parent << 13) + parent) * 0x9e3779b1;
	uint32_t *recent = &profile->recent_paths[hash >> (32 - RECENT_PATH_BITS)];

	if (!path_is(profile, *recent, parent, key))
		*recent =
			table_find(&profile->paths,
				   &(struct path){ parent, table_find(&profile->locations, key) });
	return *recent;
}

struct count *profile_count_keys(struct profile *profile, const struct context *context,
				 const struct location *keys, uint32_t depth)
{
	struct path root = { TABLE_NONE, table_intern(&profile->contexts, context) };
	uint32_t path = table_intern(&profile->paths, &root), locations[STACK_LIMIT + 1], known;

	while (--depth && (known = find_path(profile, path, &keys[depth])) != TABLE_NONE)
		path = known;
	for (uint32_t i = 0; i <= depth && profile->locations.count > CACHED_LOCATIONS; i++)
		table_prefetch(&profile->locations, &keys[i]);
	for (uint32_t i = 0; i <= depth; i++)
		locations[i] = table_intern(&profile->locations, &keys[i]);
	for (; depth; depth--)
		path = table_intern(&profile->paths, &(struct path){ path, locations[depth] });
	return table_get(&profile->counts,
			 &(struct count){ .path = path, .location = locations[0] });
}

struct count *profile_count(struct profile *profile, const struct context *context,
			    const uint32_t *stack, uint32_t depth)
{
	struct path path = { TABLE_NONE, table_intern(&profile->contexts, context) };

	while (depth--) {
		path.parent = table_intern(&profile->paths, &path);
		path.location = stack[depth];
	}
	return table_get(&profile->counts,
			 &(struct count){ path.parent, path.location, false, 0, 0 });
}

struct count *profile_correction(struct profile *profile, const struct context *context,
				 uint32_t location)
{
	struct path root = { TABLE_NONE, table_intern(&profile->contexts, context) };

	return table_get(&profile->counts, &(struct count){ table_intern(&profile->paths, &root),
							    location, true, 0, 0 });
}

void profile_settle(struct profile *profile)
{
	table_drop_index(&profile->locations);
	table_drop_index(&profile->paths);
	table_drop_index(&profile->counts);
}

bool profile_add_frame(struct profile *profile, struct location *location,
		       const struct function *function, const struct source_line *source)
{
	struct frame frame = { table_intern(&profile->functions, function), 0, location->frame };
	uint32_t number;

	if (source && source->file)
		frame.source = table_intern(&profile->sources, source) + 1;
	number = frame.function == TABLE_NONE ? 0 : table_intern(&profile->frames, &frame) + 1;
	if (number)
		location->frame = number;
	return number != 0;
}

uint32_t profile_steps(const struct profile *profile, const struct count *count, struct step *steps,
		       uint32_t *context)
{
	struct path path = { count->path, count->location };
	uint32_t depth = 0;

	for (; path.parent != TABLE_NONE; path = *profile_path(profile, path.parent)) {
		uint32_t frame = profile_location(profile, path.location)->frame;

		do {
			if (depth == STEP_LIMIT) {
				steps[depth - 1] = (struct step){
					MARKER_CUT, profile_location(profile, MARKER_CUT)->frame
				};
				break;
			}
			steps[depth++] = (struct step){ path.location, frame };
		} while (frame && (frame = profile_frame(profile, frame)->outer));
	}
	*context = path.location;
	return depth;
}

uint32_t profile_thread_steps(const struct profile *profile, const struct thread *thread,
			      struct step *steps)
{
	uint32_t depth = 0;

	for (uint32_t number = thread->stack; number;) {
		const struct link *link = threads_link(&profile->threads, number);
		uint32_t frame = profile_location(profile, link->location)->frame;

		do {
			if (depth == STEP_LIMIT) {
				steps[depth - 1] = (struct step){
					MARKER_CUT, profile_location(profile, MARKER_CUT)->frame
				};
				return depth;
			}
			steps[depth++] = (struct step){ link->location, frame };
		} while (frame && (frame = profile_frame(profile, frame)->outer));
		number = link->caller;
	}
	return depth;
}

uint64_t profile_pruned(const struct profile *profile, uint32_t event)
{
	uint32_t harmless =
		profile->detail & (DETAIL_LINES | DETAIL_INLINES) ? GRAIN_ADDRESS : GRAIN_FUNCTION;
	uint64_t weight = 0;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		const struct path *path = profile_path(profile, count->path);

		if ((path->parent == TABLE_NONE || path->location != MARKER_PRUNED) &&
		    profile_location(profile, count->location)->grain <= harmless)
			continue;
		while (path->parent != TABLE_NONE)
			path = profile_path(profile, path->parent);
		if (profile_context(profile, path->location)->event == event)
			weight += count->weight;
	}
	return MAX(weight, profile_event(profile, event)->thinned);
}
