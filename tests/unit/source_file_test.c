#include "tests/unit/unit.h"

#include "base/source_file.h"
#include "base/text.h"

static void check_tidy(const char *path, const char *expected)
{
	char copy[128];

	text_format(copy, sizeof(copy), "%s", path);
	source_file_tidy_path(copy);
	assert_string_equal(copy, expected);
}

TEST(tidying_a_path_keeps_what_it_names)
{
	check_tidy("", "");
	check_tidy("./malloc/./malloc.c", "malloc/malloc.c");
	check_tidy("/usr/lib/gcc/12/../../../include//map", "/usr/include/map");
	check_tidy("a/../../../b/../c.c", "../../c.c");
	check_tidy(".../..a/.b/c..", ".../..a/.b/c..");
}

TEST(detours_vanish_from_a_path)
{
	static const char *const detours[] = { "",	  "./", "x/../", "x//../", "xy/./z/../../",
					       "x/.././/" };

	random_seed(1);
	for (uint32_t round = 0; round < 2000; round++) {
		const char *root = (const char *[]){ "", "/", "../", "../../" }[random_below(4)];
		uint32_t first = random_below(ARRAY_SIZE(detours));
		uint32_t second = random_below(ARRAY_SIZE(detours));
		char path[128], expected[128];

		text_format(path, sizeof(path), "%s%ssrc/%sa.c", root, detours[first],
			    detours[second]);
		text_format(expected, sizeof(expected), "%ssrc/a.c", root);
		check_tidy(path, expected);
	}
}

TEST(lines_are_counted_in_any_order_with_or_without_a_last_newline)
{
	for (uint32_t i = 0; i < 2; i++) {
		struct source_file text;

		require(source_file_open(&text, scratch_text("a.c", i ? "a\n\nc\n" : "a\r\n\r\nc"),
					 NULL));
		assert_false(source_file_has_line(&text, 4));
		assert_true(source_file_has_line(&text, 3));
		assert_false(source_file_has_line(&text, 0));
		assert_true(source_file_has_line(&text, 1));
		source_file_close(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tidying_a_path_keeps_what_it_names),
		cmocka_unit_test(detours_vanish_from_a_path),
		cmocka_unit_test(lines_are_counted_in_any_order_with_or_without_a_last_newline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
