/* Random profiles through the pprof writer and reader, whole, shrunk and damaged. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "base/unpack.h"
#include "report/format/formats.h"
#include "report/format/pprof/pprof.h"
#include "report/shrink.h"
#include "report/thin.h"

enum {
	SEEDS = 10,
	OBJECTS = 4,
	PLACES = 60,
	DEEPEST = 8,
	MUTATIONS = 1500
};

static const struct view view = { .format = &format_pprof,
				  .keys.set = BIT(KEY_COMM) | BIT(KEY_TID) | BIT(KEY_CPU) };
static const struct view plain_view = { .format = &format_pprof, .keys.set = BIT(KEY_COMM) };

static uint32_t random_name(struct profile *profile, const char *kind, uint32_t choices)
{
	char name[32];

	text_format(name, sizeof(name), "%s%u", kind, random_below(choices));
	return strings_add(&profile->strings, name);
}

static void add_objects(struct profile *profile)
{
	static const uint8_t kinds[OBJECTS] = { DSO_UNKNOWN, DSO_KERNEL, DSO_FILE, DSO_MODULE };

	for (uint32_t i = 0; i < OBJECTS; i++) {
		struct object object = { .identity.kind = kinds[i], .is_kernel = i % 2 };

		object.name = i ? random_name(profile, "object", 1000)
				: strings_add(&profile->strings, "[unknown]");
		if (kinds[i] == DSO_KERNEL)
			object.identity.anchor_address = 0xffffffff80000000 + random_below(1 << 20);
		else if (kinds[i] == DSO_MODULE)
			object.identity.module_start = 0xffffffff80000000 + random_below(1 << 20);
		object.identity.code_hash = i ? random_u64() : 0;
		require(array_append(&profile->objects, &object, 1, sizeof(object)));
	}
}

static uint32_t add_location(struct profile *profile)
{
	struct location key = { 0x1000 + random_below(1 << 24), random_below(OBJECTS), 0, 0 };
	const struct object *object = profile_object(profile, key.object);
	uint32_t index = table_intern(&profile->locations, &key);

	for (uint32_t i = 0, count = key.object ? random_below(4) : 0; i < count; i++) {
		struct function function = { i ? 0 : key.offset - 8, random_name(profile, "f", 99),
					     object->name,
					     (i ? FUNCTION_INLINED : 0) | object->is_kernel, 0 };
		struct source_line source = { random_name(profile, "file", 5), random_below(999) };

		require(profile_add_frame(profile, profile_location(profile, index), &function,
					  &source));
	}
	return index;
}

static void make_profile(struct profile *profile, uint32_t samples)
{
	struct totals events[] = { { .name = "cpu-clock", .is_clock = true },
				   { .name = "faults" } };
	uint32_t places[PLACES], stack[DEEPEST];

	require(profile_init(profile, UINT64_MAX));
	add_objects(profile);
	for (uint32_t i = 0; i < PLACES; i++)
		places[i] = add_location(profile);
	while (samples--) {
		struct context context = { random_below(2), random_name(profile, "task", 3),
					   random_below(2), random_below(2),
					   random_below(2), 0,
					   ACTIVITY_ON_CPU, 0 };
		uint32_t depth = 1 + random_below(DEEPEST), weight = 1 + random_below(UINT32_MAX);
		struct count *count;

		for (uint32_t i = 0; i < depth; i++)
			stack[i] = places[random_below(1 + random_below(PLACES))];
		require(profile_make_room(profile, depth));
		count = profile_count(profile, &context, stack, depth);
		count->samples++;
		count->weight += weight;
		events[context.event].samples++;
		events[context.event].weight += weight;
	}
	require(array_append(&profile->events, events, 2, sizeof(*events)));
}

static void describe_step(struct bytes *out, const struct profile *profile, struct step step)
{
	const struct location *location = profile_location(profile, step.location);
	const struct object *object = profile_object(profile, location->object);
	const struct frame *frame = step.frame ? profile_frame(profile, step.frame) : NULL;

	bytes_u64(out, location->offset);
	bytes_u64(out, object->identity.code_hash);
	if (object->identity.kind == DSO_KERNEL)
		bytes_u64(out, object->identity.anchor_address);
	else if (object->identity.kind == DSO_MODULE)
		bytes_u64(out, object->identity.module_start);
	bytes_string(out, profile_string(profile, object->name), 1);
	if (!frame)
		return;
	bytes_string(out, profile_string(profile, profile_function(profile, frame->function)->name),
		     1);
	bytes_u32(out, profile_function(profile, frame->function)->flags);
	if (!frame->source)
		return;
	bytes_string(out, profile_string(profile, profile_source(profile, frame->source)->file), 1);
	bytes_u32(out, profile_source(profile, frame->source)->line);
}

/* Everything about each count, in a form that does not depend on how things are numbered. */
static struct bytes describe(const struct profile *profile)
{
	static struct step steps[STEP_LIMIT];
	struct bytes out = { 0 };

	for (uint32_t i = 0; i < profile->counts.count; i++) {
		const struct count *count = profile_count_at(profile, i);
		uint32_t whose, depth = profile_steps(profile, count, steps, &whose);
		struct context context = *profile_context(profile, whose);

		bytes_string(&out, profile_string(profile, context.comm), 1);
		context.comm = 0;
		bytes_add(&out, &context, sizeof(context));
		bytes_u64(&out, count->samples);
		bytes_u64(&out, count->weight);
		for (uint32_t j = 0; j < depth; j++)
			describe_step(&out, profile, steps[j]);
	}
	return out;
}

/* Gives FILE's contents, for free(). */
static uint8_t *gunzip(struct bytes *file, size_t *size)
{
	uint8_t *plain = NULL;

	require(!unpack(bytes_span(file), &plain, size));
	bytes_free(file);
	return plain;
}

static void read_back(struct bytes *file, const struct view *as, struct profile *profile)
{
	struct error error;
	size_t size;
	uint8_t *plain = gunzip(file, &size);

	require(profile_init(profile, UINT64_MAX));
	require(pprof_read((struct span){ plain, size }, "file", as, profile, thin_stacks, &error));
	free(plain);
}

TEST(every_stack_reads_back_with_its_names_lines_and_labels)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		struct bytes file = { 0 }, before, after;
		struct profile written, read;

		random_seed(seed);
		make_profile(&written, 300);
		assert_true(pprof_write(&file, &view, &written, UINT64_MAX));
		read_back(&file, &view, &read);
		before = describe(&written);
		after = describe(&read);
		assert_int_equal(before.array.count, after.array.count);
		assert_memory_equal(before.array.items, after.array.items, after.array.count);
		bytes_free(&before);
		bytes_free(&after);
		profile_free(&written);
		profile_free(&read);
	}
}

TEST(a_shrunk_profile_keeps_to_its_limit_and_to_its_totals)
{
	for (uint32_t seed = 0; seed < SEEDS; seed++) {
		uint64_t limit = 1000 + 700 * seed, samples = 0, weight = 0;
		struct profile written, read;
		struct bytes file = { 0 };
		bool shrunk;

		random_seed(seed);
		make_profile(&written, 1000);
		assert_true(shrink_to_fit(&written, &view, limit, &file, &shrunk) && shrunk);
		assert_in_range(file.array.count, limit / 4, limit);
		read_back(&file, &plain_view, &read);
		for (uint32_t i = 0; i < read.counts.count; i++) {
			samples += profile_count_at(&read, i)->samples;
			weight += profile_count_at(&read, i)->weight;
		}
		assert_int_equal(samples, 1000);
		assert_int_equal(weight, profile_event(&written, 0)->weight +
						 profile_event(&written, 1)->weight);
		profile_free(&written);
		profile_free(&read);
	}
}

/* True if it was taken. */
static bool read_damaged(struct span data)
{
	struct bytes file = { 0 };
	struct profile profile;
	struct error error;
	bool ok, shrunk;

	require(profile_init(&profile, UINT64_MAX));
	ok = pprof_read(data, "file", &view, &profile, thin_stacks, &error);
	if (ok)
		assert_true(shrink_to_fit(&profile, &view, 1500, &file, &shrunk));
	else
		assert_true(starts_with(error.text, "file: "));
	bytes_free(&file);
	profile_free(&profile);
	return ok;
}

TEST(a_damaged_file_is_refused_or_gives_a_sound_profile)
{
	struct bytes file = { 0 };
	struct profile profile;
	uint32_t taken = 0;
	uint8_t *plain;
	size_t size;

	random_seed(1);
	make_profile(&profile, 12);
	require(pprof_write(&file, &view, &profile, UINT64_MAX));
	plain = gunzip(&file, &size);
	for (uint32_t i = 0; i < MUTATIONS; i++) {
		uint32_t place = random_below((uint32_t)size);
		uint8_t saved = plain[place];

		plain[place] = (uint8_t)(i % 2 ? random_u64() : saved ^ BIT(random_below(8)));
		taken += read_damaged((struct span){ plain, i % 8 ? size : place });
		plain[place] = saved;
	}
	assert_in_range(taken, MUTATIONS / 10, MUTATIONS * 9 / 10);
	free(plain);
	profile_free(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_stack_reads_back_with_its_names_lines_and_labels),
		cmocka_unit_test(a_shrunk_profile_keeps_to_its_limit_and_to_its_totals),
		cmocka_unit_test(a_damaged_file_is_refused_or_gives_a_sound_profile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
