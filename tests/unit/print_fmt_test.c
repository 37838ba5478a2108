#include "tests/unit/unit.h"

#include <stdio.h>

#include "event/trace/print_fmt.h"

#define FIELDS                                                                   \
	"name: sample\nID: 7\nformat:\n"                                         \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:s16 a;\toffset:2;\tsize:2;\tsigned:1;\n"                        \
	"\tfield:u8 b[2];\toffset:4;\tsize:2;\tsigned:0;\n"                      \
	"\tfield:char c[2];\toffset:6;\tsize:2;\tsigned:1;\n"                    \
	"\tfield:__data_loc char[] s;\toffset:8;\tsize:4;\tsigned:1;\n"          \
	"\tfield:u32 n;\toffset:12;\tsize:4;\tsigned:0;\n\nprint fmt: "
#define PLAIN "a=-2 b={01 02} c=xy s=hi\\x1b n=9"

static const uint8_t little[] = "\7\0\xfe\xff\1\2xy\20\0\4\0\11\0\0\0hi\33";
static const uint8_t big[] = "\0\7\xff\xfe\1\2xy\0\4\0\20\0\0\0\11hi\33";

static const char *text_of(const char *format, struct span raw, bool big_endian)
{
	static struct out out;

	out_init(&out, -1);
	print_fmt_write(&out, format, reader_of(raw, big_endian));
	out_char(&out, '\0');
	return out.buffer;
}

static void check(const char *print_fmt, const char *expected)
{
	char format[1024];

	(void)snprintf(format, sizeof(format), "%s%s\n", FIELDS, print_fmt);
	assert_string_equal(text_of(format, (struct span){ little, sizeof(little) }, false),
			    expected);
	assert_string_equal(text_of(format, (struct span){ big, sizeof(big) }, true), expected);
}

TEST(the_kernels_wording_is_followed)
{
	check("\"%d %hhx %03u%%\", REC->a, REC->a, ((unsigned long)(REC->n))", "-2 fe 009%");
	check("\"%04d\", REC->a", "-002");
	check("\"\\\"%s\\\" %s\", __get_str(s), REC->c", "\"hi\\x1b\" xy");
	check("\"{%#x,%u} %p\", REC->b[0], REC->b[1], (void *)REC->n", "{0x1,2} 0x9");
}

TEST(an_expression_is_never_taken_for_one_of_its_fields)
{
	check("\"%d\", REC->a - REC->n", PLAIN);
	check("\"%d\", REC->a ? REC->a : REC->n", PLAIN);
	check("\"%d\", (2 * REC->n)", PLAIN);
	check("\"%d\", (int)twice(REC->n)", PLAIN);
	check("\"%d\", (REC->n) >> 1", PLAIN);
	check("\"%d\", REC->b[2]", PLAIN);
	check("\"%d %d\", REC->n", PLAIN);
}

TEST(common_fields_count_towards_the_limit_on_fields)
{
	struct bytes format = { 0 };

	for (uint32_t i = 0; i < 160; i++)
		bytes_printf(&format, "\tfield:common_;");
	bytes_printf(&format, "%s", FIELDS);
	assert_string_equal(
		text_of(format.array.items, (struct span){ little, sizeof(little) }, false), "");
	bytes_free(&format);
}

TEST(damaged_formats_and_data_still_give_printable_text)
{
	static const char whole[] =
		FIELDS "\"%5d %s %s %x\", REC->a, __get_str(s), REC->c, REC->b[1]\n";

	random_seed(1);
	for (uint32_t turn = 0; turn < 20000; turn++) {
		char *format = strndup(whole, sizeof(whole) - (turn % 4 ? 0 : random_below(200)));
		size_t size = 1 + random_below(sizeof(little));
		uint8_t *raw = malloc(size);

		require(format && raw);
		memcpy(raw, little, size);
		raw[random_below((uint32_t)size)] = (uint8_t)random_u64();
		for (uint32_t i = 0; i < 3; i++)
			format[random_below((uint32_t)strlen(format))] =
				"09[];%\"\\(),\n\t\33*s"[random_below(16)];
		for (const char *at = text_of(format, (struct span){ raw, size }, false); *at; at++)
			assert_true((uint8_t)*at >= ' ');
		free(format);
		free(raw);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernels_wording_is_followed),
		cmocka_unit_test(an_expression_is_never_taken_for_one_of_its_fields),
		cmocka_unit_test(common_fields_count_towards_the_limit_on_fields),
		cmocka_unit_test(damaged_formats_and_data_still_give_printable_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
