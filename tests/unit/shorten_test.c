#include "tests/unit/unit.h"

#include "base/out.h"
#include "base/text.h"
#include "report/view/shorten.h"

static char text[SHORT_NAME_SIZE];

static void check(const char *name, uint32_t columns, const char *expected)
{
	assert_string_equal(shorten(name, columns, text), expected);
}

TEST(arguments_go_first_then_parameters_then_scopes_then_the_end)
{
	const char *name = "app::Table<std::pair<int, long>, 4>::insert(char const*)";

	check(name, 56, name);
	check(name, 55, "app::Table<std::pair<>, 4>::insert(char const*)");
	check(name, 46, "app::Table<>::insert(char const*)");
	check(name, 32, "app::Table<>::insert()");
	check(name, 21, "..Table<>::insert()");
	check(name, 18, "..insert()");
	check(name, 8, "insert()");
	check(name, 6, "inse..");
	check(name, 0, "");
	assert_string_equal(shorten_scopes(name, 3, text), "insert()");
}

TEST(operators_and_comparisons_are_no_brackets)
{
	check("std::operator<< <std::char_traits<char> >", 20, "std::operator<< <>");
	check("Key<int, long>::operator<", 20, "Key<>::operator<");
	check("Key<int, long>::operator<=>", 20, "Key<>::operator<=>");
	check("Ptr<&Key::operator> >::operator->", 20, "Ptr<>::operator->");
	check("Pick<((1)>(2)), long>::run", 20, "Pick<>::run");
	check("space::Text::operator std::string", 22, "..operator std::string");
	check("my_operator<unsigned long>", 20, "my_operator<>");
	check("unsigned long parse<char>(char*)", 12, "..parse<>()");
}

TEST(lambdas_and_other_languages_keep_what_names_them)
{
	const char *lambda = "(anonymous namespace)::run(int, char)::{lambda(long)#2}::operator()";

	check(lambda, 60, "(anonymous namespace)::run()::{lambda()#2}::operator()");
	check(lambda, 40, "..run()::{lambda()#2}::operator()");
	check("<Vec<fn(u8) -> u8, Global> as Drop>::drop", 30, "<Vec<> as Drop>::drop");
	check("core::slice::<impl [T]>::sort::<u32, Less>", 24, "..<impl [T]>::sort::<>");
	check("example.org/team/store.(*Tree).Insert", 25, "..store.(*Tree).Insert");
	check("größe::ändern_übermäßig", 9, "ändern_..");
}

static void add_pieces(char *name, size_t size, const char *const *pieces, uint32_t count)
{
	size_t used = strlen(name);

	text_format(name + used, size - used, "%s", pieces[random_below(count)]);
}

TEST(any_bytes_fit_and_no_character_is_split)
{
	static const char *const pieces[] = { "<", ">",	 "(", ")", "::", "operator", " ",   "->",
					      "/", "ab", "é", "𝛌", ".",	 "<impl ",   "\033" };

	random_seed(1);
	for (uint32_t round = 0; round < 20000; round++) {
		uint32_t columns = random_below(round % 100 ? 40 : 2000);
		char name[8000] = "";
		const char *result;

		for (uint32_t i = random_below(round % 100 ? 40 : 900); i--;)
			add_pieces(name, sizeof(name), pieces, ARRAY_SIZE(pieces));
		result = shorten(name, columns, text);
		assert_in_range(name_width(result), 0, columns);
		assert_int_equal(result == name, name_width(name) <= columns);
		for (const char *at = result; *at; at += MAX(printable_length(at), 1))
			assert_true(printable_length(at) || *at == '\033');
	}
}

TEST(the_own_name_stays_wherever_it_fits)
{
	static const char *const scopes[] = { "std::",
					      "(anonymous namespace)::",
					      "Map<K<a::b>, void (*)(c::d<e>)>::",
					      "If<((1)<(2))>::",
					      "f(x::y<z>) const::{lambda(a::b)#1}::",
					      "Ü<&T::operator<< >::" };
	static const char *const owns[] = {
		"push_back",  "operator<",  "operator<<", "operator->",
		"operator()", "operator>>", "~Größe",	  "operator new"
	};

	random_seed(2);
	for (uint32_t round = 0; round < 5000; round++) {
		const char *own = owns[random_below(ARRAY_SIZE(owns))];
		char name[1000] = "";

		for (uint32_t i = random_below(8); i--;)
			add_pieces(name, sizeof(name), scopes, ARRAY_SIZE(scopes));
		add_pieces(name, sizeof(name), &own, 1);
		assert_true(
			ends_with(shorten(name, name_width(own) + random_below(90), text), own));
		assert_true(ends_with(shorten_scopes(name, random_below(20), text), own));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arguments_go_first_then_parameters_then_scopes_then_the_end),
		cmocka_unit_test(operators_and_comparisons_are_no_brackets),
		cmocka_unit_test(lambdas_and_other_languages_keep_what_names_them),
		cmocka_unit_test(any_bytes_fit_and_no_character_is_split),
		cmocka_unit_test(the_own_name_stays_wherever_it_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
