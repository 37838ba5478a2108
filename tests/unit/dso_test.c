#include "tests/unit/unit.h"

#include <stdio.h>

#include "elf/demangle.h"
#include "elf/lookup.h"

static struct dso *get(struct dsos *dsos, const char *path, struct dso_identity identity)
{
	struct dso *dso;

	if (!identity.kind)
		identity.kind = DSO_FILE;
	dso = dsos_get(dsos, path, &identity);
	require(dso);
	return dso;
}

TEST(dsos_are_found_by_path_and_by_short_name_in_shallow_trees)
{
	enum {
		COUNT = 2000,
		NAMES = 500
	};
	struct dsos dsos = { 0 };
	char text[40];

	for (uint32_t i = 0; i < 2 * COUNT; i++) {
		snprintf(text, sizeof(text), "/%u/lib%03u.so", i % COUNT / NAMES, i % NAMES);
		assert_int_equal(get(&dsos, text, (struct dso_identity){ 0 })->number, i % COUNT);
	}
	for (uint32_t name = 0; name < NAMES; name++) {
		struct dso *dso = NULL;

		snprintf(text, sizeof(text), "lib%03u.so", name);
		for (uint32_t i = name; i < COUNT; i += NAMES) {
			dso = dsos_next_named(&dsos, text, dso);
			require(dso == dsos_at(&dsos, i));
			assert_false(dsos_path_is_shared(&dsos, dso));
		}
		assert_null(dsos_next_named(&dsos, text, dso));
	}
	assert_null(dsos_next_named(&dsos, "lib", NULL));
	assert_true(dsos.by_path->height <= 15 && dsos.by_name->height <= 15);
	dsos_free(&dsos);
}

TEST(two_files_with_one_path_stay_apart)
{
	const struct dso_identity first = { .inode = 5, .device = 1, .generation = 1 };
	struct dso_identity others[] = { first, first, first, first, first };

	others[0].inode++;
	others[1].device++;
	others[2].generation++;
	others[3].code_hash++;
	others[4].build_id = (struct build_id){ "01234567", 8 };
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct dsos dsos = { 0 };
		struct dso *a = get(&dsos, "/bin/a", first), *b = get(&dsos, "/bin/a", others[i]);

		assert_ptr_not_equal(a, b);
		assert_ptr_equal(get(&dsos, "/bin/a", first), a);
		assert_ptr_equal(get(&dsos, "/bin/a", others[i]), b);
		assert_true(dsos_path_is_shared(&dsos, a) && dsos_path_is_shared(&dsos, b));
		dsos_free(&dsos);
	}
}

TEST(each_kind_is_told_apart_by_its_own_fields)
{
	static const struct dso_identity all[] = {
		{ DSO_FILE, .inode = 64 },	    { DSO_VDSO, .word_bits = 32 },
		{ DSO_VDSO, .word_bits = 64 },	    { DSO_JIT, .process = { 64, 0 } },
		{ DSO_JIT, .process = { 64, 1 } },  { DSO_JIT, .process = { 65, 1 } },
		{ DSO_MODULE, .module_start = 64 }, { DSO_MODULE, .module_start = BIT(32) + 64 },
	};
	struct dsos dsos = { 0 };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(all); i++)
		assert_int_equal(get(&dsos, "/a", all[i % ARRAY_SIZE(all)])->number,
				 i % ARRAY_SIZE(all));
	dsos_free(&dsos);
}

TEST(a_file_seen_without_a_generation_takes_the_first_that_is_given)
{
	struct dsos dsos = { 0 };
	struct dso *dso = get(&dsos, "/a", (struct dso_identity){ 0 });

	assert_ptr_equal(get(&dsos, "/a", (struct dso_identity){ .generation = 7 }), dso);
	assert_ptr_not_equal(get(&dsos, "/a", (struct dso_identity){ .generation = 8 }), dso);
	dsos_free(&dsos);
}

TEST(modules_and_jit_code_have_the_short_names_of_perf)
{
	struct dsos dsos = { 0 };

	assert_string_equal(
		get(&dsos, "/lib/dm-mod.ko", (struct dso_identity){ .kind = DSO_MODULE })->name,
		"[dm_mod]");
	assert_string_equal(
		get(&dsos, "/tmp/perf-7.map", (struct dso_identity){ DSO_JIT, .process.pid = 7 })
			->name,
		"[JIT] tid 7");
	dsos_free(&dsos);
}

static void keep_name(void *context, const struct query *query, const struct symbol_answer *answer)
{
	(void)query;
	snprintf(context, 64, "%s", answer->name);
}

/* What the perf map TEXT calls ADDRESS, or "?". Valid until the next call. */
static const char *jit_name(const char *text, uint64_t address, uint64_t process_started,
			    enum dso_problem problem)
{
	static char name[64];
	struct dsos dsos = { 0 };
	const char *path = text ? scratch_text("perf-7.map", text) : scratch_path("missing");
	struct dso *dso = get(&dsos, path, (struct dso_identity){ DSO_JIT, .process.pid = 7 });

	dso->process_started = process_started;
	snprintf(name, sizeof(name), "?");
	lookup(&dsos, &(struct query){ .offset = address }, 1,
	       &(struct lookup_sink){ keep_name, name });
	assert_int_equal(dso->problem, problem);
	dsos_free(&dsos);
	return name;
}

TEST(the_later_entry_of_a_perf_map_holds)
{
	const char *text = "7f0000001000 100 JS:*old a.js:1\nnot an entry\n"
			   "0x7F0000001040 0x10 Lnet/A;::run@12\r\n7f0000001000 0 empty\n2000 10";

	assert_string_equal(jit_name(text, 0x7f0000000fff, 0, PROBLEM_NONE), "?");
	assert_string_equal(jit_name(text, 0x7f0000001000, 0, PROBLEM_NONE), "JS:*old a.js:1");
	assert_string_equal(jit_name(text, 0x7f000000104f, 0, PROBLEM_NONE), "Lnet/A;::run@12");
	assert_string_equal(jit_name(text, 0x7f0000001100, 0, PROBLEM_NONE), "?");
	assert_string_equal(jit_name(text, 0x2000, 0, PROBLEM_NONE), "?");
}

TEST(a_stale_or_missing_perf_map_gives_a_reason_and_no_name)
{
	assert_string_equal(jit_name("1000 10 f\n", 0x1000, INT64_MAX, PROBLEM_OTHER_BUILD), "?");
	assert_string_equal(jit_name(NULL, 0x1000, 0, PROBLEM_MISSING), "?");
}

static char demangled[NAME_LIMIT];

/* As `c++filt -i -p` and `c++filt -i` print them, less the symbol version. */
TEST(names_are_demangled_as_binutils_does)
{
	static const char *const cases[][3] = {
		{ "_ZN3foo3barEi", "foo::bar", "foo::bar(int)" },
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back",
		  "std::vector<int, std::allocator<int> >::push_back(int const&)" },
		{ "_ZN3FooD1Ev@plt", "Foo::~Foo@plt", "Foo::~Foo()@plt" },
		{ "_ZN3foo3barEi@@V2", "foo::bar", "foo::bar(int)" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write",
		  "core::fmt::write" },
		{ "_RNvCs1234_7mycrate3foo", "mycrate::foo", "mycrate::foo" },
		{ "memcpy@GLIBC_2.2.5", "memcpy", "memcpy" },
		{ "_ZN3foo", "_ZN3foo", "_ZN3foo" },
		{ "_Reset", "_Reset", "_Reset" },
		{ "i", "i", "i" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(demangle(cases[i][0], false, demangled), cases[i][1]);
		assert_string_equal(demangle(cases[i][0], true, demangled), cases[i][2]);
	}
}

TEST(a_name_that_would_expand_without_bound_stays_mangled)
{
	char name[512] = "_Z1f1AIiiE";

	/* Each parameter is A<the one before, the one before>. */
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		snprintf(name + strlen(name), 12, "S_IS%c_S%c_E", *digit, *digit);
	assert_string_equal(demangle(name, true, demangled), name);
}

TEST(a_name_that_keeps_a_demangler_busy_stays_mangled)
{
	/* 62 to the power of 10 lifetimes, in a part that is not printed. */
	static const char rust[] = "_RC1aIC1bFGzzzzzzzzzz_EuE";
	/* A search for a parameter pack, in a type that has each level below it twice. */
	char name[512] = "_Z1fDp1AI";

	for (uint32_t i = 0; i < 35; i++)
		snprintf(name + strlen(name), 4, "S_I");
	snprintf(name + strlen(name), 4, "iiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *digit; digit++)
		snprintf(name + strlen(name), 5, "S%c_E", *digit);
	assert_string_equal(demangle(rust, true, demangled), rust);
	assert_string_equal(demangle(name, true, demangled), name);
	assert_string_equal(demangle("_Z1fi", true, demangled), "f(int)");
}

TEST(deep_and_overlong_names_stay_within_the_limit)
{
	static char name[2 * NAME_LIMIT] = "_Z1f";

	memset(name + 4, 'P', 4000);
	name[4004] = 'i';
	assert_in_range(strlen(demangle(name, true, demangled)), 4000, NAME_LIMIT - 1);
	memset(name + 4, 'x', sizeof(name) - 5);
	assert_in_range(strlen(demangle(name, true, demangled)), NAME_LIMIT - 8, NAME_LIMIT - 1);
	assert_memory_equal(demangled, name, NAME_LIMIT - 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dsos_are_found_by_path_and_by_short_name_in_shallow_trees),
		cmocka_unit_test(two_files_with_one_path_stay_apart),
		cmocka_unit_test(each_kind_is_told_apart_by_its_own_fields),
		cmocka_unit_test(a_file_seen_without_a_generation_takes_the_first_that_is_given),
		cmocka_unit_test(modules_and_jit_code_have_the_short_names_of_perf),
		cmocka_unit_test(the_later_entry_of_a_perf_map_holds),
		cmocka_unit_test(a_stale_or_missing_perf_map_gives_a_reason_and_no_name),
		cmocka_unit_test(names_are_demangled_as_binutils_does),
		cmocka_unit_test(a_name_that_would_expand_without_bound_stays_mangled),
		cmocka_unit_test(a_name_that_keeps_a_demangler_busy_stays_mangled),
		cmocka_unit_test(deep_and_overlong_names_stay_within_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
