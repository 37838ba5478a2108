/* What every row of the tables of sort keys and formats must keep to. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "report/format/formats.h"
#include "report/view/view.h"

static bool has_word(const char *text, const char *word)
{
	for (size_t length; *text; text += length + strspn(text + length, ",;| ")) {
		length = strcspn(text, ",;| ");
		if (length == strlen(word) && starts_with(text, word))
			return true;
	}
	return false;
}

TEST(every_key_is_whole_and_in_the_help)
{
	for (uint32_t i = 0; i < key_count; i++) {
		const struct sort_key *key = &key_table[i];

		require(key->name && key->title && key->write && key->describe);
		assert_int_equal(key_find(key->name), i);
		assert_true(!key->alias || key_find(key->alias) == (int32_t)i);
		assert_true(has_word(key_help, key->name));
		assert_true(strlen(key->title) <= key->widest);
		assert_true(key->implies < BIT(i));
		assert_true(key->field || !key->if_not_saved);
	}
	assert_int_equal(key_find("Symbol"), KEY_SYM);
	assert_int_equal(key_find("sy"), -1);
}

TEST(every_format_is_whole_and_in_the_help)
{
	const struct format *format;

	assert_ptr_equal(format_at(0), &format_text);
	for (size_t i = 0; (format = format_at(i)); i++) {
		assert_ptr_equal(format_find(format->name), format);
		assert_true(has_word(format_names, format->name));
		assert_true(!format->write != !format->encode);
	}
	assert_ptr_equal(format_find("PPROF"), &format_pprof);
	assert_null(format_find("tex"));
	assert_null(format_find("text|json"));
	assert_null(format_find(""));
}

static void assert_narrows_to(const struct format *format, uint32_t keys, enum activity activity,
			      struct context expected)
{
	struct view view = { .format = format, .keys.set = keys };
	struct context context = { .event = 1,
				   .comm = 2,
				   .pid = 3,
				   .tid = 4,
				   .cpu = 5,
				   .process = 6,
				   .activity = activity };

	expected.event = 1;
	view_narrow(&view, false, &context);
	assert_memory_equal(&context, &expected, sizeof(context));
}

TEST(a_context_keeps_only_what_the_view_shows)
{
	assert_narrows_to(&format_text, BIT(KEY_SYM), ACTIVITY_IRQ, (struct context){ 0 });
	assert_narrows_to(&format_text, BIT(KEY_SYM), ACTIVITY_PREEMPTED,
			  (struct context){ .activity = ACTIVITY_PREEMPTED });
	assert_narrows_to(&format_text, BIT(KEY_TID) | BIT(KEY_CONTEXT), ACTIVITY_IRQ,
			  (struct context){ .comm = 2, .tid = 4, .activity = ACTIVITY_IRQ });
	assert_narrows_to(&format_text, BIT(KEY_PID), ACTIVITY_USER,
			  (struct context){ .comm = 6, .pid = 3 });
	assert_narrows_to(format_find("folded"), BIT(KEY_SYM), ACTIVITY_USER,
			  (struct context){ .comm = 2 });
	assert_narrows_to(&format_pprof, BIT(KEY_CPU), ACTIVITY_USER,
			  (struct context){ .comm = 2, .pid = 3, .cpu = 5, .process = 6 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_is_whole_and_in_the_help),
		cmocka_unit_test(every_format_is_whole_and_in_the_help),
		cmocka_unit_test(a_context_keeps_only_what_the_view_shows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
