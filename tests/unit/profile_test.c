/* The counted profile, its pruning and its call trees, against a plain list of samples. */
#include "tests/unit/unit.h"

#include "report/prune.h"
#include "report/thin.h"
#include "report/view/calltree.h"

enum {
	SEEDS = 20,
	MANY_SEEDS = 400,
	SAMPLES = 300,
	DEEPEST = 6,
	CONTEXTS = 3,
	OBJECTS = 2,
	OFFSETS = 24,
	/* A place is a location as one number: OBJECT * PER_OBJECT + OFFSET, or ANYWHERE. */
	PER_OBJECT = 100,
	ANYWHERE = PER_OBJECT - 1,
	PLACES = OBJECTS * PER_OBJECT
};

struct sample {
	uint32_t comm, depth;
	uint32_t places[DEEPEST]; /* outermost first */
	uint64_t weight;
};

struct model {
	struct sample samples[SAMPLES];
};

/* Low offsets are the most common, so that there are both shared and rare stacks. */
static void make_model(struct model *model, uint64_t seed)
{
	random_seed(seed);
	for (uint32_t i = 0; i < SAMPLES; i++) {
		struct sample *sample = &model->samples[i];

		*sample = (struct sample){ .comm = random_below(CONTEXTS) };
		sample->depth = 1 + random_below(DEEPEST);
		sample->weight = 1 + random_below(1000);
		for (uint32_t j = 0; j < sample->depth; j++) {
			uint32_t limit = j + 1 == sample->depth ? OFFSETS : 3;

			sample->places[j] = random_below(1 + random_below(limit));
			sample->places[j] += random_below(OBJECTS) * PER_OBJECT;
		}
	}
}

static bool add_sample(struct profile *profile, const struct sample *sample)
{
	uint32_t stack[DEEPEST];
	struct count *count;

	if (!profile_make_room(profile, sample->depth))
		return false;
	for (uint32_t i = 0; i < sample->depth; i++) {
		struct location key = { .offset = sample->places[i] % PER_OBJECT,
					.object = sample->places[i] / PER_OBJECT };

		stack[sample->depth - 1 - i] = table_intern(&profile->locations, &key);
	}
	count = profile_count(profile, &(struct context){ .comm = sample->comm }, stack,
			      sample->depth);
	count->samples++;
	count->weight += sample->weight;
	profile_event(profile, 0)->samples++;
	profile_event(profile, 0)->weight += sample->weight;
	return true;
}

static void make_profile(struct profile *profile, struct model *model, uint64_t seed)
{
	make_model(model, seed);
	require(profile_init(profile, 1 << 20) &&
		array_push(&profile->events, sizeof(struct totals)));
	for (uint32_t i = 0; i < SAMPLES; i++)
		require(add_sample(profile, &model->samples[i]));
}

static uint32_t place_of(const struct profile *profile, uint32_t index)
{
	const struct location *location = profile_location(profile, index);

	return location->object * PER_OBJECT +
	       (location->grain == GRAIN_OBJECT ? ANYWHERE : (uint32_t)location->offset);
}

static bool same_start(const struct sample *a, const struct sample *b, uint32_t depth)
{
	return a->comm == b->comm && a->depth >= depth &&
	       !memcmp(a->places, b->places, depth * sizeof(*a->places));
}

/* Each entry has exactly the model's samples of its stack, and together they have all. */
static void assert_matches(const struct profile *profile, const struct model *model)
{
	struct step steps[STEP_LIMIT];
	uint64_t total = 0;

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		uint64_t samples = 0, weight = 0;
		struct sample found = { 0 };
		uint32_t context;

		found.depth = profile_steps(profile, count, steps, &context);
		found.comm = profile_context(profile, context)->comm;
		require(found.depth <= DEEPEST);
		for (uint32_t j = 0; j < found.depth; j++)
			found.places[found.depth - 1 - j] = place_of(profile, steps[j].location);
		for (const struct sample *s = model->samples; s < model->samples + SAMPLES; s++)
			if (s->depth == found.depth && same_start(s, &found, found.depth)) {
				samples++;
				weight += s->weight;
			}
		assert_int_equal(count->samples, samples);
		assert_int_equal(count->weight, weight);
		total += samples;
	}
	assert_int_equal(total, SAMPLES);
}

TEST(every_stack_is_counted_once_and_reads_back)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct profile profile;
		struct model model;

		make_profile(&profile, &model, seed);
		assert_matches(&profile, &model);
		profile_settle(&profile);
		require(prune_locations(&profile));
		assert_matches(&profile, &model);
		profile_free(&profile);
	}
}

TEST(room_is_refused_at_the_budget)
{
	const uint64_t budget = 256 << 10;
	struct sample sample = { .depth = DEEPEST };
	struct profile profile;
	uint64_t used;

	random_seed(1);
	require(profile_init(&profile, budget) &&
		array_push(&profile.events, sizeof(struct totals)));
	do
		for (uint32_t i = 0; i < DEEPEST; i++)
			sample.places[i] = random_below(PLACES);
	while (add_sample(&profile, &sample) && profile.counts.count < budget);
	used = table_bytes(&profile.locations, profile.locations.capacity) +
	       table_bytes(&profile.contexts, profile.contexts.capacity) +
	       table_bytes(&profile.paths, profile.paths.capacity) +
	       table_bytes(&profile.counts, profile.counts.capacity);
	assert_in_range(used, budget * 3 / 4, budget + budget / 16);
	profile_free(&profile);
}

/* Sums by sampled place, which take in corrections, and by outermost place, which do not. */
struct sums {
	uint64_t samples[CONTEXTS][PLACES], weights[CONTEXTS][PLACES];
	uint64_t below[PLACES];
	uint64_t stack_samples, stack_weight, stacks;
};

static bool has_stack(const struct model *model, const struct sample *stack)
{
	for (const struct sample *s = model->samples; s < model->samples + SAMPLES; s++)
		if (s->depth == stack->depth && same_start(s, stack, stack->depth))
			return true;
	return false;
}

static void sum_up(const struct profile *profile, const struct model *model, struct sums *sums)
{
	struct step steps[STEP_LIMIT];

	*sums = (struct sums){ 0 };
	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		uint32_t context, leaf = place_of(profile, count->location);
		struct sample found = { .depth = profile_steps(profile, count, steps, &context) };

		found.comm = profile_context(profile, context)->comm;
		sums->samples[found.comm][leaf] += count->samples;
		sums->weights[found.comm][leaf] += count->weight;
		if (count->is_correction)
			continue;
		for (uint32_t j = 0; j < found.depth; j++)
			found.places[found.depth - 1 - j] = place_of(profile, steps[j].location);
		assert_true(has_stack(model, &found));
		sums->below[found.places[0]] += count->weight;
		sums->stack_samples += count->samples;
		sums->stack_weight += count->weight;
		sums->stacks += found.depth > 1;
	}
}

TEST(thinning_keeps_whole_stacks_with_exact_totals_and_self_counts)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct sums before, after;
		struct profile profile;
		struct model model;

		make_profile(&profile, &model, seed);
		sum_up(&profile, &model, &before);
		for (uint32_t least = 2 + random_below(4); least < 4 * SAMPLES; least *= 3) {
			require((seed % 2 ? thin_stacks : thin_stacks_with_care)(&profile, least) &&
				prune_locations(&profile));
			sum_up(&profile, &model, &after);
			assert_memory_equal(after.samples, before.samples, sizeof(after.samples));
			assert_memory_equal(after.weights, before.weights, sizeof(after.weights));
			assert_int_equal(after.stack_samples, SAMPLES);
			assert_int_equal(after.stack_weight, before.stack_weight);
			assert_in_range(after.stacks, 1, SAMPLES / least + 1);
		}
		profile_free(&profile);
	}
}

/* Place 2 is the rarest caller; each profile has about one stack left of it. */
TEST(thinning_is_right_on_average_even_for_a_rare_caller)
{
	uint64_t truth = 0, estimate = 0;

	for (uint64_t seed = 1; seed <= MANY_SEEDS; seed++) {
		struct profile profile;
		struct model model;
		struct sums sums;

		make_profile(&profile, &model, seed);
		sum_up(&profile, &model, &sums);
		truth += sums.below[2];
		require(thin_stacks(&profile, 15));
		sum_up(&profile, &model, &sums);
		estimate += sums.below[2];
		profile_free(&profile);
	}
	assert_in_range(estimate, truth - truth / 10, truth + truth / 10);
}

/* The places of object 0 have no name; those of object 1 may yet get one. */
TEST(rare_sampled_places_merge_by_object_unless_they_are_also_callers)
{
	struct dsos dsos;

	dsos_init(&dsos, &(struct search_paths){ 0 });
	require(dsos_add(&dsos, "/app", &(struct dso_identity){ .kind = DSO_FILE }));
	require(dsos_add(&dsos, "[kernel]", &(struct dso_identity){ .kind = DSO_KERNEL }));
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint32_t sampled[PLACES] = { 0 }, least = (uint32_t)(seed * seed), leaves = 0;
		bool calls[PLACES] = { false };
		struct profile profile;
		struct model model;

		make_profile(&profile, &model, seed);
		for (struct sample *s = model.samples; s < model.samples + SAMPLES; s++) {
			leaves += !sampled[s->places[s->depth - 1]]++;
			for (uint32_t i = 0; i + 1 < s->depth; i++)
				calls[s->places[i]] = true;
		}
		assert_int_equal(prune_count_leaves(&profile), leaves);
		for (struct sample *s = model.samples; s < model.samples + SAMPLES; s++) {
			uint32_t *leaf = &s->places[s->depth - 1];
			uint32_t worth = *leaf < PER_OBJECT ? 1 : NAMED_WORTH;

			if (sampled[*leaf] * worth < least && !calls[*leaf])
				*leaf += ANYWHERE - *leaf % PER_OBJECT;
		}
		require(prune_leaves(&profile, &dsos, least));
		assert_matches(&profile, &model);
		profile_free(&profile);
	}
	dsos_free(&dsos);
}

/* Each pair of offsets is one function. */
TEST(places_with_the_same_frames_merge)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint32_t first[PLACES / 2] = { 0 };
		struct profile profile;
		struct model model;

		make_profile(&profile, &model, seed);
		for (uint32_t i = profile.locations.count; i-- > MARKER_COUNT;) {
			struct function function = { .start = place_of(&profile, i) / 2 };

			first[function.start] = place_of(&profile, i);
			require(profile_add_frame(&profile, profile_location(&profile, i),
						  &function, NULL));
		}
		for (struct sample *s = model.samples; s < model.samples + SAMPLES; s++)
			for (uint32_t i = 0; i < s->depth; i++)
				s->places[i] = first[s->places[i] / 2];
		require(prune_alike(&profile));
		assert_matches(&profile, &model);
		profile_free(&profile);
	}
}

static void feed_model(const void *context, struct calltree *tree)
{
	const struct model *model = context;
	struct label labels[DEEPEST];

	for (const struct sample *s = model->samples; s < model->samples + SAMPLES; s++) {
		bool backwards = s->weight % 2;

		for (uint32_t i = 0; i < s->depth; i++)
			labels[backwards ? s->depth - 1 - i : i] =
				(struct label){ s->places[i], LABEL_FUNCTION, 0 };
		calltree_add(tree, s->comm, backwards ? labels + s->depth - 1 : labels, s->depth,
			     backwards ? -1 : 1, s->weight);
	}
}

static int by_label(const void *left, const void *right, const void *context)
{
	const struct branch *a = left, *b = right;

	(void)context;
	return (int)a->label.what - (int)b->label.what;
}

/* BRANCH, which CHAIN leads to, has just the model's heavy children, in order. */
static void assert_branches(const struct calltree *tree, uint32_t branch, const struct model *model,
			    struct sample chain)
{
	uint64_t weights[PLACES] = { 0 };
	uint32_t index = 0;

	for (const struct sample *s = model->samples; s < model->samples + SAMPLES; s++)
		if (s->depth > chain.depth && same_start(s, &chain, chain.depth))
			weights[s->places[chain.depth]] += s->weight;
	for (uint32_t place = 0; place < PLACES; place++) {
		struct sample longer = chain;
		uint32_t child;

		if (!weights[place] || weights[place] < tree->least)
			continue;
		child = calltree_child(tree, branch, index++);
		require(child != TABLE_NONE);
		assert_int_equal(calltree_at(tree, child)->label.what, place);
		assert_int_equal(calltree_at(tree, child)->weight, weights[place]);
		longer.places[longer.depth++] = place;
		assert_branches(tree, child, model, longer);
	}
	assert_int_equal(calltree_child(tree, branch, index), TABLE_NONE);
}

TEST(a_call_tree_has_exactly_the_branches_that_reach_the_threshold)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct calltree tree;
		struct model model;
		uint64_t least;

		make_model(&model, seed);
		least = seed % 2 ? model.samples[0].weight : (seed - 2) * (seed - 2) * 20;
		require(calltree_build(&tree, least, SAMPLES, feed_model, by_label, &model));
		for (uint32_t comm = 0; comm < CONTEXTS; comm++) {
			require(calltree_root(&tree, comm) != TABLE_NONE);
			assert_branches(&tree, calltree_root(&tree, comm), &model,
					(struct sample){ .comm = comm });
		}
		assert_int_equal(calltree_root(&tree, CONTEXTS), TABLE_NONE);
		calltree_free(&tree);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_stack_is_counted_once_and_reads_back),
		cmocka_unit_test(room_is_refused_at_the_budget),
		cmocka_unit_test(thinning_keeps_whole_stacks_with_exact_totals_and_self_counts),
		cmocka_unit_test(thinning_is_right_on_average_even_for_a_rare_caller),
		cmocka_unit_test(rare_sampled_places_merge_by_object_unless_they_are_also_callers),
		cmocka_unit_test(places_with_the_same_frames_merge),
		cmocka_unit_test(a_call_tree_has_exactly_the_branches_that_reach_the_threshold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
