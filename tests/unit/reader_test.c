#include "tests/unit/unit.h"

#include "base/build_id.h"

#define SPAN(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })

TEST(numbers_of_every_size_are_read_in_the_order_of_the_data)
{
	for (uint32_t size = 1; size <= 8; size++) {
		struct reader big = reader_of(SPAN("\xf1\2\3\4\5\6\7\x88"), true);
		struct reader little = reader_of(SPAN("\xf1\2\3\4\5\6\7\x88"), false);

		assert_int_equal(read_sized(&big, size), 0xf102030405060788 >> (64 - 8 * size));
		assert_int_equal(read_sized(&little, size),
				 0x88070605040302f1 & UINT64_MAX >> (64 - 8 * size));
		assert_int_equal(reader_left(&big), 8 - size);
	}
}

TEST(a_read_past_the_end_fails_for_good)
{
	struct reader in = reader_of(SPAN("\1\2\3\4\5"), true), part;

	assert_int_equal(read_u16(&in), 0x0102);
	assert_int_equal(read_u32(&in), 0);
	reader_seek(&in, 0);
	assert_int_equal(read_u8(&in), 0);
	part = read_part(&in, 0);
	assert_false(reader_ok(&in));
	assert_false(reader_ok(&part));
}

/* The examples of DWARF 5, section 7.6, then the extremes and a number that is cut short. */
TEST(leb128_matches_the_dwarf_standard)
{
	static const uint64_t unsigned_values[] = { 2, 127, 128, 129, 12857, UINT64_MAX };
	static const int64_t signed_values[] = { 2, -2, 127, -127, 128, -128, -129, INT64_MIN };
	struct reader in = reader_of(SPAN("\2\x7f\x80\1\x81\1\xb9\x64"
					  "\xff\xff\xff\xff\xff\xff\xff\xff\xff\1"
					  "\2\x7e\xff\0\x81\x7f\x80\1\x80\x7f\xff\x7e"
					  "\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f\x81"),
				     false);

	for (size_t i = 0; i < ARRAY_SIZE(unsigned_values); i++)
		assert_int_equal(read_uleb(&in), unsigned_values[i]);
	for (size_t i = 0; i < ARRAY_SIZE(signed_values); i++)
		assert_int_equal(read_sleb(&in), signed_values[i]);
	assert_true(reader_ok(&in));
	assert_int_equal(read_uleb(&in), 0);
	assert_false(reader_ok(&in));
}

TEST(a_string_must_end_inside_the_data)
{
	struct reader in = reader_of(SPAN("ab\0cd"), false);

	assert_string_equal(read_string(&in), "ab");
	assert_string_equal(read_string(&in), "");
	assert_false(reader_ok(&in));
	assert_string_equal(span_string(SPAN("ab\0cd"), 1), "b");
	assert_null(span_string(SPAN("ab\0cd"), 3));
	assert_null(span_string(SPAN("ab\0"), 3));
}

TEST(sizes_do_not_wrap_at_32_or_64_bits)
{
	struct reader in = reader_of(SPAN("abcd"), false);

	assert_int_equal(span_part(SPAN("abcd"), 1, 3).size, 3);
	assert_null(span_part(SPAN("abcd"), 2, UINT64_MAX).data);
	assert_null(span_part(SPAN("abcd"), BIT(32), 1).data);
	assert_null(span_string(SPAN("abc\0"), BIT(32)));
	assert_false(reader_skip(&in, BIT(32) + 1));
}

TEST(the_build_id_is_found_after_other_notes)
{
	struct span notes = SPAN("\0\0\0\4\0\0\0\1\0\0\0\3Xen\0\1\0\0\0"
				 "\0\0\0\4\0\0\0\4\0\0\0\3GNU\0\xde\xad\x0b\xef");
	struct build_id id = build_id_from_notes(reader_of(notes, true));
	char text[BUILD_ID_TEXT];

	assert_string_equal(build_id_text(&id, text), "dead0bef");
	while (notes.size--)
		assert_int_equal(build_id_from_notes(reader_of(notes, true)).size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_of_every_size_are_read_in_the_order_of_the_data),
		cmocka_unit_test(a_read_past_the_end_fails_for_good),
		cmocka_unit_test(leb128_matches_the_dwarf_standard),
		cmocka_unit_test(a_string_must_end_inside_the_data),
		cmocka_unit_test(sizes_do_not_wrap_at_32_or_64_bits),
		cmocka_unit_test(the_build_id_is_found_after_other_notes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
