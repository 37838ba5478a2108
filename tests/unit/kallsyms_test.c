#include "tests/unit/unit.h"

#include <stdio.h>

#include "elf/kernel/kallsyms.h"
#include "elf/kernel/planted.h"

#define KERNEL 0xffffffff81000000
#define MODULES 0xffffffffc0000000

static const char running_kernel[] = "0000000000000000 A fixed_percpu_data\n"
				     "ffffffff81000000 T _stext\n"
				     "ffffffff81000000 T startup_64\n"
				     "ffffffff81000000 T _text\n"
				     "ffffffff81000100 t local\n"
				     "ffffffff81000120 t $x\n"
				     "ffffffff81000130 t .Lloop\n"
				     "ffffffff81000140 A absolute\n"
				     "ffffffff81000200 W weak\n"
				     "ffffffff81000300 w local_weak\n"
				     "ffffffff81000400 r table\n"
				     "ffffffff81000500 T last\n"
				     "ffffffff81000600 T __softirqentry_text_end\n"
				     "ffffffff81000600 T _etext\n"
				     "ffffffff81001000 D jiffies\n"
				     "ffffffff81002000 T start_kernel\n"
				     "ffffffff81003000 T _einittext\n"
				     "ffffffffc0002100 t b_second\t[b]\n"
				     "ffffffffc0002200 d b_data\t[b]\n"
				     "ffffffffc0002000 T b_first\t[b]\n"
				     "ffffffffc0000000 t a_first\t[a]\n"
				     "ffffffffc0001000 t bpf_prog_6deef7357e7b4530\t[bpf]\n";

/* The name at ADDRESS with its tag, or "?". Valid until the next call. */
static const char *name_in(const char *text, uint64_t address)
{
	static char name[1024];
	struct arena arena = { 0 };
	struct nearest nearest;

	require(nearest_init(&nearest, &address, 1, &arena));
	assert_int_equal(kallsyms_find(scratch_text("kallsyms", text), &nearest, &arena),
			 KALLSYMS_OK);
	snprintf(name, sizeof(name), "%s%s", nearest.last->name ? nearest.last->name : "?",
		 nearest.last->name ? kallsyms_tag(nearest.last) : "");
	arena_free(&arena);
	return name;
}

TEST(weak_text_symbols_are_kept)
{
	assert_string_equal(name_in(running_kernel, KERNEL + 0x2ff), "weak");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x300), "local_weak");
}

TEST(markers_labels_and_absolute_values_do_not_name_code)
{
	assert_string_equal(name_in(running_kernel, KERNEL + 1), "startup_64");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x150), "local");
}

TEST(a_data_symbol_ends_a_function_and_names_nothing)
{
	assert_string_equal(name_in(running_kernel, KERNEL + 0x400), "?");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x1004), "?");
	assert_string_equal(name_in(running_kernel, MODULES + 0x2204), "?");
}

TEST(an_address_outside_text_has_no_name)
{
	assert_string_equal(name_in(running_kernel, KERNEL - 1), "?");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x5ff), "last");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x600), "?");
	assert_string_equal(name_in(running_kernel, KERNEL + 0x2010), "start_kernel");
	assert_string_equal(name_in(running_kernel, MODULES - 1), "?");
	assert_string_equal(name_in("c0008000 T first\nc0008100 T last\n", 0xd0000000), "?");
}

TEST(unsorted_modules_and_bpf_programs_are_named_with_their_owner)
{
	assert_string_equal(name_in(running_kernel, MODULES + 4), "a_first[a]");
	assert_string_equal(name_in(running_kernel, MODULES + 0x20ff), "b_first[b]");
	assert_string_equal(name_in(running_kernel, MODULES + 0x2100), "b_second[b]");
	assert_string_equal(name_in(running_kernel, MODULES + 0x1010),
			    "bpf_prog_6deef7357e7b4530[bpf]");
}

TEST(a_list_copied_from_a_terminal_is_read)
{
	const char *text = "# cat /proc/kallsyms\r\nAddress Type Name\r\n"
			   "C0008000 T _stext\r\nC0008A00 t spin \r\nC0009000 T _etext\r\n"
			   "BF000000 t probe    [uart]\r\n";

	assert_string_equal(name_in(text, 0xc0008a04), "spin");
	assert_string_equal(name_in(text, 0xbf000004), "probe[uart]");
}

static const char system_map[] =
	"         U missing\n         w maybe\n00000020 A cpu_v7_suspend_size\n"
	"c0004000 A swapper_pg_dir\nc0008000 T _text\nc0100000 T _stext\n"
	"c0100100 T do_idle\nc0200000 R _etext\nc0300000 B _end\n";

TEST(a_system_map_is_read)
{
	assert_string_equal(name_in(system_map, 0xc0100000), "_stext");
	assert_string_equal(name_in(system_map, 0xc0100104), "do_idle");
	assert_string_equal(name_in(system_map, 0xc0200000), "?");
}

TEST(the_gap_after_a_section_has_no_name)
{
	const char *text = "c0100000 T _stext\nc0100100 T cpu_resume\nc0100140 T __idmap_text_end\n"
			   "c0100160 t ret_fast_syscall\nc0200000 T _etext\n";

	assert_string_equal(name_in(text, 0xc010013f), "cpu_resume");
	assert_string_equal(name_in(text, 0xc010015f), "?");
}

static enum dso_problem search_path(const void *path, struct batch *batch)
{
	return kallsyms_find(path, &batch->nearest, &batch->arena) ? PROBLEM_MISSING : PROBLEM_NONE;
}

TEST(only_a_planted_return_address_names_the_byte_before_it)
{
	const char *text = "c0100000 T _stext\nc0100100 T cpu_resume\nc0100140 T __idmap_text_end\n"
			   "c0100160 T __entry_text_start\nc0100160 t ret_fast_syscall\n"
			   "c0100200 T rest_init\nc0100300 T next\nc0200000 T _etext\n";
	const uint64_t addresses[] = { 0xc010015b, 0xc010015f, 0xc010015f, 0xc0100160, 0xc01002ff };
	struct batch batch = { 0 };

	require(nearest_init(&batch.nearest, addresses, ARRAY_SIZE(addresses), &batch.arena));
	assert_int_equal(planted_search(search_path, scratch_text("kallsyms", text), &batch),
			 PROBLEM_NONE);
	assert_null(batch.nearest.last[0].name);
	for (size_t i = 1; i < 4; i++)
		assert_string_equal(batch.nearest.last[i].name, "ret_fast_syscall");
	assert_string_equal(batch.nearest.last[4].name, "rest_init");
	arena_free(&batch.arena);
}

TEST(the_anchor_is_the_one_asked_for_or_the_first_usual_one)
{
	const char *path = scratch_text("System.map", system_map), *name = NULL;
	uint64_t address;

	assert_int_equal(kallsyms_find_anchor(path, &name, &address), KALLSYMS_OK);
	assert_string_equal(name, "_text");
	assert_int_equal(address, 0xc0008000);
	assert_int_equal(kallsyms_find_anchor(path, &(const char *){ "_stext" }, &address),
			 KALLSYMS_OK);
	assert_int_equal(address, 0xc0100000);
	assert_int_equal(kallsyms_find_anchor(path, &(const char *){ "absent" }, &address),
			 KALLSYMS_OK);
	assert_int_equal(address, 0);
}

static void assert_unusable(const char *path, enum kallsyms_status status)
{
	struct arena arena = { 0 };
	struct nearest nearest;
	uint64_t address = KERNEL;

	require(nearest_init(&nearest, &address, 1, &arena));
	assert_int_equal(kallsyms_find(path, &nearest, &arena), status);
	assert_null(nearest.last->name);
	assert_int_equal(kallsyms_find_anchor(path, &(const char *){ NULL }, &address), status);
	arena_free(&arena);
}

TEST(hidden_empty_and_missing_lists_are_told_apart)
{
	assert_unusable(scratch_text("hidden", "00000000 T _text\n00000000 t spin\t[a]\n"),
			KALLSYMS_HIDDEN);
	assert_unusable(scratch_text("empty", "Permission denied\n"), KALLSYMS_EMPTY);
	assert_unusable(scratch_path("missing"), KALLSYMS_UNREADABLE);
}

enum {
	SYMBOLS = 4001,
	STRIDE = 64,
	ADDRESSES = 50
};

/* Lists symbol number `i * step % SYMBOLS` in line i; every fifth is data. Gives the bytes kept. */
static size_t check_long_list(uint32_t step)
{
	uint64_t addresses[ADDRESSES], address = MODULES;
	struct arena arena = { 0 }, names = { 0 };
	struct bytes text = { 0 };
	struct nearest nearest;
	char line[64];
	size_t size;

	for (uint32_t i = 0; i < SYMBOLS; i++) {
		uint32_t n = i * step % SYMBOLS;

		snprintf(line, sizeof(line), "ffffffffc%07x %c s%u\t[m]\n", n * STRIDE,
			 n % 5 ? 't' : 'd', n);
		bytes_add(&text, line, strlen(line));
	}
	for (size_t i = 0; i < ADDRESSES; i++)
		addresses[i] = address +=
			random_below(i % 2 ? STRIDE : SYMBOLS * STRIDE / ADDRESSES);
	require(nearest_init(&nearest, addresses, ADDRESSES, &arena));
	kallsyms_find(scratch_file("long", text.array.items, text.array.count), &nearest, &names);
	for (size_t i = 0; i < ADDRESSES; i++) {
		uint32_t n = (uint32_t)(addresses[i] - MODULES) / STRIDE;

		snprintf(line, sizeof(line), "s%u", n);
		assert_string_equal(nearest.last[i].name ? nearest.last[i].name : "?",
				    n % 5 ? line : "?");
	}
	size = names.size;
	arena_free(&names);
	arena_free(&arena);
	bytes_free(&text);
	return size;
}

TEST(names_are_right_in_any_order_and_memory_follows_the_addresses)
{
	random_seed(1);
	assert_in_range(check_long_list(1), 1, 2048);
	for (int round = 0; round < 10; round++)
		assert_in_range(check_long_list(1 + random_below(SYMBOLS - 1)), 1, 16384);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(weak_text_symbols_are_kept),
		cmocka_unit_test(markers_labels_and_absolute_values_do_not_name_code),
		cmocka_unit_test(a_data_symbol_ends_a_function_and_names_nothing),
		cmocka_unit_test(an_address_outside_text_has_no_name),
		cmocka_unit_test(unsorted_modules_and_bpf_programs_are_named_with_their_owner),
		cmocka_unit_test(a_list_copied_from_a_terminal_is_read),
		cmocka_unit_test(a_system_map_is_read),
		cmocka_unit_test(the_gap_after_a_section_has_no_name),
		cmocka_unit_test(only_a_planted_return_address_names_the_byte_before_it),
		cmocka_unit_test(the_anchor_is_the_one_asked_for_or_the_first_usual_one),
		cmocka_unit_test(hidden_empty_and_missing_lists_are_told_apart),
		cmocka_unit_test(names_are_right_in_any_order_and_memory_follows_the_addresses),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
