#include "tests/unit/unit.h"

#include "base/text.h"
#include "dwarf/lookup.h"
#include "tests/unit/dwarf_builder.h"

enum {
	MOST_UNITS = 3 * UNIT_SLOTS,
	MOST_ADDRESSES = 2 * (MOST_UNITS + 2) * UNIT_CODE
};

struct asked {
	uint64_t addresses[MOST_ADDRESSES];
	bool answered[MOST_ADDRESSES];
	uint32_t count;
	bool functions, is_damaged;
};

static struct built random_program(void)
{
	struct built built = { .units = 1 + random_below(MOST_UNITS) };

	built.version = 2 + random_below(4);
	built.address_size = 4U << random_below(2);
	built.offset_size = built.version > 2 ? 4U << random_below(2) : 4;
	built.listed = (uint64_t[]){ 0, UINT64_MAX, random_u64() }[random_below(3)];
	built.file.big_endian = random_below(2);
	built_write(&built);
	return built;
}

static void check_name(const char *name, const char *prefix, uint32_t number, const char *suffix)
{
	char expected[32];

	text_format(expected, sizeof(expected), "%s%u%s", prefix, number, suffix);
	require(name);
	assert_string_equal(name, expected);
}

static void check_answer(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	struct asked *asked = context;
	uint32_t offset = (uint32_t)(asked->addresses[index] - CODE_START);
	uint32_t unit = offset / UNIT_CODE, byte = offset % UNIT_CODE;
	bool inlined = asked->functions && byte < INLINED_END && byte % 2;

	require(index < asked->count && !asked->answered[index] && answer->count);
	asked->answered[index] = true;
	for (const struct dwarf_frame *at = answer->frames; at < answer->frames + answer->count;
	     at++)
		require((!at->file || strlen(at->file) < 16384) &&
			(!at->function || strlen(at->function) < 16384));
	if (asked->is_damaged)
		return;
	assert_int_equal(answer->count, 1 + inlined);
	assert_int_equal(answer->frames[0].line, byte + 1);
	check_name(answer->frames[inlined].file, "/src/u", unit, ".c");
	if (asked->functions)
		check_name(answer->frames[inlined].function, "f", unit, "");
	if (inlined) {
		check_name(answer->frames[0].function, "i", unit - (unit > 0), "");
		assert_int_equal(answer->frames[1].line, CALL_LINE);
	}
}

static void ask(struct dwarf *dwarf, struct asked *asked)
{
	require(dwarf);
	dwarf_lookup(dwarf, &(struct dwarf_request){ asked->addresses, asked->count,
						     asked->functions, check_answer, asked });
}

/* Some come twice, and some lie before or after the code. */
static void choose_addresses(struct asked *asked, const struct built *built, uint32_t one_in)
{
	for (uint32_t i = 0; i < 2 * (built->units + 2) * UNIT_CODE; i++)
		if (!random_below(one_in))
			asked->addresses[asked->count++] = CODE_START - UNIT_CODE + i / 2;
}

TEST(every_encoding_gives_the_frames_that_were_written)
{
	random_seed(1);
	for (uint32_t round = 0; round < 300; round++) {
		struct built built = random_program();
		struct dwarf *dwarf = dwarf_open(&built.file);

		require(dwarf);
		dwarf->remember_ranges = round % 2;
		for (uint32_t batch = 0; batch < 3; batch++) {
			struct asked asked = { .functions = random_below(4) };

			choose_addresses(&asked, &built, 1 + random_below(60));
			ask(dwarf, &asked);
			for (uint32_t i = 0; i < asked.count; i++)
				assert_int_equal(asked.answered[i],
						 asked.addresses[i] - CODE_START <
							 (uint64_t)built.units * UNIT_CODE);
		}
		assert_int_equal(built.file.trouble, TROUBLE_NONE);
		dwarf_close(dwarf);
		built_free(&built);
	}
}

TEST(a_line_of_a_listed_unit_costs_no_other_unit_and_no_names)
{
	struct built built = { .units = MOST_UNITS,
			       .version = 4,
			       .address_size = 8,
			       .offset_size = 4,
			       .listed = UINT64_MAX };
	struct asked asked = { .addresses = { CODE_START + 9 * UNIT_CODE }, .count = 1 };
	struct dwarf *dwarf;

	built_write(&built);
	dwarf = dwarf_open(&built.file);
	ask(dwarf, &asked);
	assert_true(asked.answered[0]);
	assert_true(built.bytes_read[DEBUG_INFO] < 2 * built.file.sizes[DEBUG_INFO] / MOST_UNITS);
	assert_true(built.bytes_read[DEBUG_LINE] < 2 * built.file.sizes[DEBUG_LINE] / MOST_UNITS);
	assert_int_equal(built.bytes_read[DEBUG_STR], 0);
	dwarf_close(dwarf);
	built_free(&built);
}

static void damage(struct built *built)
{
	uint32_t section, size;
	uint8_t *byte;

	do
		section = random_below(DEBUG_SECTION_COUNT);
	while (!built->file.sizes[section]);
	size = (uint32_t)built->file.sizes[section];
	byte = (uint8_t *)built->sections[section].array.items + random_below(size);
	if (random_below(10))
		*byte = (uint8_t)(uint64_t[]){ 0, 0xff, random_below(0x30),
					       random_u64() }[random_below(4)];
	else
		built->file.sizes[section] = 1 + random_below(size);
}

TEST(damaged_data_is_read_within_bounds_and_each_address_is_answered_at_most_once)
{
	uint32_t rounds = 5000, noticed = 0;

	random_seed(2);
	for (uint32_t round = 0; round < rounds; round++) {
		struct built built = random_program();
		struct asked asked = { .functions = true, .is_damaged = true };
		struct dwarf *dwarf;

		for (uint32_t left = 1 + random_below(8); left; left--)
			damage(&built);
		dwarf = dwarf_open(&built.file);
		choose_addresses(&asked, &built, 6);
		ask(dwarf, &asked);
		noticed += built.file.trouble == TROUBLE_DAMAGED;
		dwarf_close(dwarf);
		built_free(&built);
	}
	assert_in_range(noticed, rounds / 4, rounds - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_encoding_gives_the_frames_that_were_written),
		cmocka_unit_test(a_line_of_a_listed_unit_costs_no_other_unit_and_no_names),
		cmocka_unit_test(
			damaged_data_is_read_within_bounds_and_each_address_is_answered_at_most_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
