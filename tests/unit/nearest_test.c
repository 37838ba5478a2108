#include "tests/unit/unit.h"

#include <stdio.h>

#include "elf/nearest.h"

enum {
	SPACE = 400,
	MOST_SYMBOLS = 120,
	MOST_ADDRESSES = 40
};

static void offer_if_wanted(struct nearest *nearest, const struct candidate *symbol)
{
	if (nearest_wants(nearest, symbol->start, symbol->sized ? symbol->end : symbol->start))
		nearest_offer(nearest, symbol);
}

/* The name at ADDRESS, or "?". It must be the same if the symbols come the other way round. */
static const char *name_at(uint64_t address, const struct candidate *symbols, size_t count)
{
	const char *names[2];

	for (int backwards = 0; backwards < 2; backwards++) {
		struct arena arena = { 0 };
		struct nearest nearest;

		require(nearest_init(&nearest, &address, 1, &arena));
		for (size_t i = 0; i < count; i++)
			offer_if_wanted(&nearest, &symbols[backwards ? count - 1 - i : i]);
		nearest_finish(&nearest);
		names[backwards] = nearest.last[0].name ? nearest.last[0].name : "?";
		arena_free(&arena);
	}
	assert_string_equal(names[0], names[1]);
	return names[0];
}

TEST(a_label_inside_a_function_names_nothing)
{
	const struct candidate symbols[] = { { 20, SPACE, "loop", 0, false },
					     { 10, 30, "function", 0, true } };

	assert_string_equal(name_at(25, symbols, 2), "function");
	assert_string_equal(name_at(30, symbols, 2), "?");
}

TEST(a_function_resumes_after_one_nested_in_it)
{
	const struct candidate symbols[] = { { 10, 50, "outer", 0, true },
					     { 20, 30, "inner", 0, true } };

	assert_string_equal(name_at(9, symbols, 2), "?");
	assert_string_equal(name_at(29, symbols, 2), "inner");
	assert_string_equal(name_at(30, symbols, 2), "outer");
	assert_string_equal(name_at(50, symbols, 2), "?");
}

TEST(of_several_aliases_the_public_one_is_chosen)
{
	const struct candidate symbols[] = {
		{ 10, 20, "__libc_read", name_demerits("__libc_read"), true },
		{ 10, 20, "read", DEMERIT_WEAK, true },
		{ 10, 20, "rd", DEMERIT_LOCAL, true },
		{ 10, 20, "r@V1", DEMERIT_OUTDATED, true },
		{ 10, SPACE, "a", 0, false },
	};

	assert_string_equal(name_at(10, symbols, ARRAY_SIZE(symbols)), "read");
}

TEST(a_standard_name_is_chosen_over_its_bsd_alias)
{
	static const char *const pairs[][2] = { { "memcmp", "bcmp" },
						{ "strchr", "index" },
						{ "strrchr", "rindex" } };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct candidate symbols[] = {
			{ 10, 20, pairs[i][0], name_demerits(pairs[i][0]), true },
			{ 10, 20, pairs[i][1], name_demerits(pairs[i][1]), true },
		};

		assert_string_equal(name_at(10, symbols, ARRAY_SIZE(symbols)), pairs[i][0]);
	}
}

/* The function that holds ADDRESS; else the latest symbol, if it is a label in no function. */
static const char *naive_name(const struct candidate *symbols, uint32_t count, uint64_t address)
{
	const struct candidate *latest = NULL;

	for (uint32_t i = 0; i < count; i++) {
		if (symbols[i].start > address)
			continue;
		if (symbols[i].sized && address < symbols[i].end)
			return symbols[i].name;
		if (!latest || symbols[i].start > latest->start)
			latest = &symbols[i];
	}
	for (uint32_t i = 0; latest && i < count; i++)
		if (symbols[i].sized && symbols[i].start <= latest->start &&
		    latest->start < symbols[i].end)
			return NULL;
	return latest ? latest->name : NULL;
}

/* Functions that do not overlap, and labels anywhere, shuffled. */
static uint32_t make_symbols(struct candidate *symbols)
{
	static char names[MOST_SYMBOLS][12];
	uint64_t free_from = 0;
	uint32_t count = 0;

	for (uint64_t at = 5; at < SPACE && count < MOST_SYMBOLS; at += 1 + random_below(12)) {
		bool sized = at >= free_from && random_below(3);
		uint32_t place = random_below(count + 1);

		if (sized)
			free_from = at + 1 + random_below(20);
		snprintf(names[count], sizeof(names[count]), "s%u", count);
		if (place < count)
			symbols[count] = symbols[place];
		symbols[place] = (struct candidate){ at, sized ? free_from : UINT64_MAX,
						     names[count], 0, sized };
		count++;
	}
	return count;
}

TEST(streamed_symbols_agree_with_a_naive_search)
{
	random_seed(1);
	for (uint32_t round = 0; round < 400; round++) {
		struct candidate symbols[MOST_SYMBOLS];
		uint32_t count = make_symbols(symbols), wanted = 1 + round % MOST_ADDRESSES;
		uint64_t addresses[MOST_ADDRESSES], address = 0;
		struct arena arena = { 0 };
		struct nearest nearest;

		for (uint32_t i = 0; i < wanted; i++)
			addresses[i] = address += random_below(2 * SPACE / wanted);
		require(nearest_init(&nearest, addresses, wanted, &arena));
		for (uint32_t i = 0; i < count; i++)
			offer_if_wanted(&nearest, &symbols[i]);
		nearest_finish(&nearest);
		for (uint32_t i = 0; i < wanted; i++)
			assert_ptr_equal(nearest.last[i].name,
					 naive_name(symbols, count, addresses[i]));
		arena_free(&arena);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_label_inside_a_function_names_nothing),
		cmocka_unit_test(a_function_resumes_after_one_nested_in_it),
		cmocka_unit_test(of_several_aliases_the_public_one_is_chosen),
		cmocka_unit_test(a_standard_name_is_chosen_over_its_bsd_alias),
		cmocka_unit_test(streamed_symbols_agree_with_a_naive_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
