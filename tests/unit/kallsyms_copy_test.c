#include "tests/unit/unit.h"

#include "base/sort.h"
#include "elf/kernel/copy.h"

#define KERNEL 0xffffffff81000000
#define MODULES 0xffffffff80000000

enum {
	SYMBOLS = 600,
	STRIDE = 16,
	SPAN = SYMBOLS * STRIDE * 2,
	MOST_ADDRESSES = 40
};

/* A sorted image with aliases and runs of data, then modules in no order. */
static const char *random_list(void)
{
	uint64_t address = KERNEL;
	struct bytes text = { 0 };
	const char *path;

	for (uint32_t i = 0; i < SYMBOLS; i++) {
		address += STRIDE * (uint64_t)random_below(3);
		bytes_printf(&text, "%llx %c %s%u\n", (unsigned long long)address,
			     i / 50 % 3 == 1 ? 'd' : "tTWr"[random_below(4)],
			     random_below(2) ? "__name_" : "name", random_below(1000));
		if (i == SYMBOLS / 2)
			bytes_printf(&text, "%llx R _etext\n", (unsigned long long)address);
	}
	for (uint32_t i = 0; i < SYMBOLS; i++)
		bytes_printf(&text, "%llx %c in_module_%u\t[m%u]\n",
			     (unsigned long long)MODULES + i / 100 * 5 % 6 * 2000ULL +
				     STRIDE * (uint64_t)random_below(100),
			     "tTd"[random_below(3)], i, i / 100);
	path = scratch_file("kallsyms", text.array.items, text.array.count);
	bytes_free(&text);
	return path;
}

static uint32_t compare_answers(const struct kallsyms_copy *copy, const char *path)
{
	uint32_t count = 1 + random_below(MOST_ADDRESSES), named = 0;
	uint64_t addresses[MOST_ADDRESSES];
	struct nearest copied, listed;
	struct arena arena = { 0 };

	for (uint32_t i = 0; i < count; i++)
		addresses[i] = (random_below(2) ? KERNEL : MODULES) - STRIDE + random_below(SPAN);
	sort(addresses, count, sizeof(*addresses), sort_by_u64, NULL);
	require(nearest_init(&copied, addresses, count, &arena));
	require(nearest_init(&listed, addresses, count, &arena));
	assert_int_equal(kallsyms_copy_find(copy, &copied, &arena), KALLSYMS_OK);
	assert_int_equal(kallsyms_find(path, &listed, &arena), KALLSYMS_OK);
	for (uint32_t i = 0; i < count; i++) {
		const struct candidate *a = &copied.last[i], *b = &listed.last[i];

		assert_string_equal(a->name ? a->name : "?", b->name ? b->name : "?");
		if (a->name && b->name) {
			assert_int_equal(a->start, b->start);
			assert_string_equal(kallsyms_tag(a), kallsyms_tag(b));
			named++;
		}
	}
	arena_free(&arena);
	return named;
}

TEST(a_copy_gives_the_answers_of_its_list)
{
	struct kallsyms_copy copy = { .limit = 1 << 20 };
	uint32_t named = 0;

	random_seed(1);
	for (uint32_t i = 0; i < 30; i++) {
		const char *path = random_list();

		require(kallsyms_copy_read(&copy, path));
		for (uint32_t j = 0; j < 20; j++)
			named += compare_answers(&copy, path);
	}
	assert_true(named > 1000);
	kallsyms_copy_free(&copy);
}

TEST(a_list_that_is_hidden_or_too_large_leaves_no_copy)
{
	struct kallsyms_copy copy = { .limit = 1000 };

	assert_false(kallsyms_copy_read(&copy, scratch_text("hidden", "00000000 T _text\n")));
	assert_int_equal(copy.limit, 1000);
	assert_false(kallsyms_copy_read(&copy, random_list()));
	assert_int_equal(copy.limit, 0);
	assert_null(copy.entries.array.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_gives_the_answers_of_its_list),
		cmocka_unit_test(a_list_that_is_hidden_or_too_large_leaves_no_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
