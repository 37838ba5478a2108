#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/modules.h"
#include "base/out.h"
#include "base/text.h"

TEST(numbers_that_printf_writes_are_read_back)
{
	random_seed(1);
	for (int i = 0; i < 640; i++) {
		unsigned long long number = random_u64() >> i % 64;
		char text[80];
		const char *at = text;
		uint64_t value;

		snprintf(text, sizeof(text), "%llu,%llx,0X%llX,", number, number, number);
		for (int field = 0; field < 3; field++) {
			assert_true(field ? scan_hex(&at, &value) : scan_decimal(&at, &value));
			assert_int_equal(value, number);
			assert_true(skip_prefix(&at, ","));
		}
	}
}

TEST(numbers_that_are_missing_or_too_large_are_refused)
{
	uint64_t value;

	assert_true(parse_decimal("18446744073709551615", &value));
	assert_false(parse_decimal("18446744073709551616", &value));
	assert_false(parse_decimal("", &value));
	assert_false(parse_decimal("-1", &value));
	assert_false(parse_decimal("12x", &value));
	assert_false(scan_hex(&(const char *){ "10000000000000000" }, &value));
	assert_false(scan_hex(&(const char *){ "g" }, &value));
	assert_false(scan_scaled(&(const char *){ "." }, 1000, &value));
	assert_false(scan_scaled(&(const char *){ "18446744074" }, NS_PER_SECOND, &value));
}

TEST(fractions_are_scaled_exactly)
{
	const char *at = "2 .25 1.23456 7.";
	static const uint64_t expected[] = { 2000, 250, 1234, 7000 };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++, at = skip_blanks(at)) {
		assert_true(scan_scaled(&at, 1000, &value));
		assert_int_equal(value, expected[i]);
	}
}

TEST(lists_match_whole_trimmed_items)
{
	const char *list = " a b ,,c";
	char item[8];

	assert_true(list_next(&list, item, sizeof(item)));
	assert_string_equal(item, "a b");
	assert_true(list_next(&list, item, sizeof(item)));
	assert_string_equal(item, "c");
	assert_false(list_next(&list, item, sizeof(item)));
	assert_true(list_has("main, map<int, int>::at", "map<int, int>::at"));
	assert_true(list_has("main , spin ", "main"));
	assert_true(list_has("main , spin ", "spin"));
	assert_false(list_has("domain,mainly,main loop", "main"));
}

TEST(ranges_are_those_of_a_cpu_list)
{
	static const char *const invalid[] = { "", ",", "3-1", "1-", "-1", "1,x", "1-2-3" };

	for (uint64_t cpu = 0; cpu < 12; cpu++)
		assert_int_equal(ranges_have("0,2-5,10", cpu), 0x43d >> cpu & 1);
	assert_true(ranges_valid("0, 2-5"));
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_false(ranges_valid(invalid[i]));
}

TEST(a_module_file_is_named_as_the_kernel_names_it)
{
	char name[MODULE_NAME_LIMIT];

	module_name("/lib/modules/6.1.0-9/snd-hda-intel.ko.xz", name);
	assert_string_equal(name, "snd_hda_intel");
	module_name("[ext4]", name);
	assert_string_equal(name, "ext4");
}

TEST(lines_lose_their_crlf_and_a_leading_byte_order_mark)
{
	const char *path =
		scratch_text("lines", "\xef\xbb\xbfone\r\n\r\n two \t\n\xef\xbb\xbflast");
	struct lines lines;

	lines_init(&lines, file_open(path, 0));
	assert_string_equal(lines_next(&lines), "one");
	assert_string_equal(lines_next(&lines), "");
	assert_string_equal(lines_next(&lines), " two");
	assert_false(lines.unterminated);
	assert_string_equal(lines_next(&lines), "\xef\xbb\xbflast");
	assert_true(lines.unterminated);
	assert_null(lines_next(&lines));
	close(lines.fd);
}

TEST(a_carriage_return_inside_a_line_stays_wherever_the_buffer_ends)
{
	struct bytes text = { 0 };
	struct lines lines;

	for (uint32_t i = 0; i < LINE_LIMIT; i++)
		bytes_printf(&text, "a\rbc\n");
	lines_init(&lines, file_open(scratch_file("lines", text.array.items, text.array.count), 0));
	for (uint32_t i = 0; i < LINE_LIMIT; i++)
		assert_string_equal(lines_next(&lines), "a\rbc");
	assert_null(lines_next(&lines));
	close(lines.fd);
	bytes_free(&text);
}

TEST(an_overlong_line_comes_back_empty_and_spares_the_next)
{
	static const size_t lengths[] = { 5, LINE_LIMIT - 1, LINE_LIMIT, 9000, LINE_LIMIT + 1,
					  1, 3 * LINE_LIMIT, 9000,	 9000 };
	struct bytes text = { 0 };
	struct lines lines;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		for (size_t at = 0; at <= lengths[i]; at++)
			bytes_u8(&text, at < lengths[i] ? 'x' : '\n');
	lines_init(&lines, file_open(scratch_file("lines", text.array.items, text.array.count), 0));
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		const char *line = lines_next(&lines);

		require(line);
		assert_int_equal(strlen(line), lengths[i] < LINE_LIMIT ? lengths[i] : 0);
	}
	assert_null(lines_next(&lines));
	close(lines.fd);
	bytes_free(&text);
}

static void assert_buffered(struct out *out, const char *expected)
{
	out_char(out, '\0');
	assert_string_equal(out->buffer, expected);
	out_init(out, -1);
}

TEST(names_stay_text)
{
	static const struct {
		const char *name, *written;
		size_t width;
	} cases[] = {
		{ "a b\n\x1b[m\x7f", "a b\\x0a\\x1b[m\\x7f", 17 },
		{ "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80",
		  3 },
		{ "\xc2\x9b", "\\xc2\\x9b", 8 }, /* a C1 control */
		{ "\xc0\xaf", "\\xc0\\xaf", 8 }, /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", 12 }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", 16 }, /* past U+10FFFF */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8", 12 }, /* the line separator */
		{ "x\xe2\x82", "x\\xe2\\x82", 9 }, /* cut, as the kernel cuts a task's name */
	};
	struct out out;

	out_init(&out, -1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		out_name(&out, cases[i].name);
		assert_buffered(&out, cases[i].written);
		assert_int_equal(name_width(cases[i].name), cases[i].width);
	}
	out_name_in(&out, "a;b c", &(struct escaping){ ESCAPE_HEX, ";" });
	assert_buffered(&out, "a\\x3bb c");
}

TEST(numbers_are_written_as_printf_writes_them)
{
	struct out out;

	out_init(&out, -1);
	for (int width = 0; width < 64; width++) {
		unsigned long long number = UINT64_MAX >> width;
		char expected[160];

		snprintf(expected, sizeof(expected), "%*llu%*llx", width, number, width, number);
		out_number(&out, number, 10, width);
		out_number(&out, number, 16, width);
		assert_buffered(&out, expected);
	}
}

TEST(output_longer_than_the_buffer_arrives_whole)
{
	static uint8_t data[50000];
	const char *path = scratch_text("out", "");
	struct bytes written;
	struct out out;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (uint8_t)(i % 251);
	out_init(&out, open(path, O_WRONLY | O_CLOEXEC));
	for (size_t i = 0; i < 17000; i++)
		out_char(&out, (char)data[i]);
	out_bytes(&out, data + 17000, sizeof(data) - 17000);
	assert_true(out_flush(&out));
	close(out.fd);
	written = file_contents(path);
	assert_int_equal(written.array.count, sizeof(data));
	assert_memory_equal(written.array.items, data, sizeof(data));
	bytes_free(&written);
}

TEST(a_write_error_sticks)
{
	struct out out;

	out_init(&out, -1);
	out_string(&out, "lost");
	assert_false(out_flush(&out));
	assert_false(out_flush(&out));
	assert_int_equal(out.error, EBADF);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_that_printf_writes_are_read_back),
		cmocka_unit_test(numbers_that_are_missing_or_too_large_are_refused),
		cmocka_unit_test(fractions_are_scaled_exactly),
		cmocka_unit_test(lists_match_whole_trimmed_items),
		cmocka_unit_test(ranges_are_those_of_a_cpu_list),
		cmocka_unit_test(a_module_file_is_named_as_the_kernel_names_it),
		cmocka_unit_test(lines_lose_their_crlf_and_a_leading_byte_order_mark),
		cmocka_unit_test(a_carriage_return_inside_a_line_stays_wherever_the_buffer_ends),
		cmocka_unit_test(an_overlong_line_comes_back_empty_and_spares_the_next),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(numbers_are_written_as_printf_writes_them),
		cmocka_unit_test(output_longer_than_the_buffer_arrives_whole),
		cmocka_unit_test(a_write_error_sticks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
