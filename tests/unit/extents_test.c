#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "base/text.h"
#include "event/process/extents.h"

enum {
	COPY = 16384
};

static void add(struct array *extents, uint64_t start, uint64_t end, const char *path)
{
	extents_add(extents, &(struct mapping){ .start = start,
						.size = end - start,
						.protection = PROT_READ | PROT_WRITE,
						.identity.inode = starts_with(path, "/dev/"),
						.path = path });
}

TEST(a_copy_ends_before_the_device_that_follows_a_stack)
{
	struct array extents = { 0 };

	add(&extents, 0x10000, 0x20000, "//anon");
	add(&extents, 0x20000, 0x30000, "/dev/mem");
	assert_int_equal(extents_limit(&extents, 0x11000, COPY), COPY);
	assert_int_equal(extents_limit(&extents, 0x1e100, COPY), 0x1f00);
	array_free(&extents);
}

TEST(an_unknown_stack_is_read_to_the_end_of_its_page)
{
	struct array extents = { 0 };

	add(&extents, 0x20000, 0x30000, "/dev/mem");
	assert_false(extents_hold(&extents, 0x1e100));
	assert_int_equal(extents_limit(&extents, 0x1e100, COPY), 0xf00);
	array_free(&extents);
}

TEST(a_stack_that_has_grown_or_spans_two_mappings_is_whole)
{
	struct array extents = { 0 };

	add(&extents, 0x10000, 0x20000, "//anon");
	add(&extents, 0x20000, 0x30000, "[heap]");
	add(&extents, 0x7f0000, 0x800000, "[stack]");
	assert_int_equal(extents_limit(&extents, 0x1f000, COPY), COPY);
	assert_int_equal(extents_limit(&extents, 0x7e0000, COPY), COPY);
	assert_int_equal(extents_limit(&extents, 0x7ff000, COPY), 0x1000);
	array_free(&extents);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_copy_ends_before_the_device_that_follows_a_stack),
		cmocka_unit_test(an_unknown_stack_is_read_to_the_end_of_its_page),
		cmocka_unit_test(a_stack_that_has_grown_or_spans_two_mappings_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
