#include "tests/unit/unit.h"

#include "arch/analyse/sweep.h"
#include "arch/frames.h"

enum {
	CODE_SIZE = 32768,
	START = 0x10000
};

static const struct frames *const families[] = { &frames_arm, &frames_arm64, &frames_mips,
						 &frames_riscv64 };

static void check_point(const struct frames *frames, const struct code *code,
			struct code_point point)
{
	struct frame_rule rule = { 0 };

	frames->follows_call(code, point.address);
	if (!frames->analyse(code, point, &rule))
		return;
	assert_true(rule.is_guess);
	assert_in_range(rule.base, 0, 31);
	assert_in_range(rule.saved_count, 0, SAVED_LIMIT);
}

TEST(random_bytes_give_a_guess_or_nothing)
{
	random_seed(5);
	for (uint32_t round = 0; round < 200; round++) {
		uint32_t size = 1 + random_below(round % 2 ? CODE_SIZE : 16);
		uint8_t *bytes = malloc(size);
		struct code code = { { bytes, size }, START, .big_endian = random_below(2) };

		require(bytes);
		for (uint32_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)random_u64();
		for (uint32_t i = 0; i < 40; i++)
			check_point(families[i % ARRAY_SIZE(families)], &code,
				    (struct code_point){ START - 4 + random_below(size + 8),
							 random_below(2) });
		free(bytes);
	}
}

/* Each round of the loop has another stack pointer, so only the limit on steps can end it. */
TEST(a_stack_that_grows_for_ever_gets_no_rule)
{
	/* 1: sub sp, sp, #16; bl 1b; b 1b */
	static const uint8_t bytes[] = "\xff\x43\0\xd1\xff\xff\xff\x97\xfe\xff\xff\x17";
	struct code code = { { bytes, sizeof(bytes) - 1 }, START, .big_endian = false };
	struct frame_rule rule = { 0 };

	assert_true(frames_arm64.follows_call(&code, START + 8));
	assert_false(frames_arm64.follows_call(&code, START + 4));
	assert_false(frames_arm64.analyse(&code, (struct code_point){ START + 8, true }, &rule));
}

/* The two share odd addresses, and only the file's flags tell them apart. */
TEST(micromips_is_not_taken_for_mips16)
{
	/* save 32, ra; jalrc v0; restore 32, ra; jrc ra */
	static const uint8_t bytes[] = "\x64\xc4\xea\xc0\x64\x44\xe8\xa0";
	struct code code = { { bytes, sizeof(bytes) - 1 }, START, .big_endian = true };
	struct code_point point = { START + 5, true };
	struct frame_rule rule = { 0 };

	assert_true(frames_mips.follows_call(&code, point.address));
	assert_true(frames_mips.analyse(&code, point, &rule));
	assert_int_equal(rule.offset, 32);
	code.flags = 0x02000000;
	assert_false(frames_mips.follows_call(&code, point.address));
	assert_false(frames_mips.analyse(&code, point, &rule));
}

/* Taken for code, the constant would branch to the epilogue of the next function. */
TEST(a_mips16_constant_after_a_call_is_not_run)
{
	/* save 32, ra; lw v0, 1f; nop; jalrc v0; 1: .word; save 64, ra; restore 64, ra; jrc ra */
	static const uint8_t bytes[] = "\x64\xc4\xb2\x02\x65\0\xea\xc0\x10\x02\x10\x02"
				       "\x64\xc8\x64\x48\xe8\xa0";
	struct code code = { { bytes, sizeof(bytes) - 1 }, START, .big_endian = true };
	struct frame_rule rule = { 0 };

	assert_true(frames_mips.analyse(&code, (struct code_point){ START + 9, true }, &rule));
	assert_int_equal(rule.offset, 32);
}

/* As a daemon's main is. */
TEST(a_long_function_that_never_returns_gets_its_rule)
{
	enum {
		LENGTH = 14000
	};
	/* save 32, ra; li v1, 1 over and over; 1: jalrc v0; b 1b */
	static uint8_t bytes[LENGTH + 4] = { 0x64, 0xc4, [LENGTH] = 0xea, 0xc0, 0x17, 0xfe };
	struct code code = { { bytes, sizeof(bytes) }, START, .big_endian = true };
	struct code_point point = { START + LENGTH + 3, true };
	struct frame_rule rule = { 0 };

	for (uint32_t i = 2; i < LENGTH; i++)
		bytes[i] = i % 2 ? 0x01 : 0x6b;
	assert_true(frames_mips.analyse(&code, point, &rule));
	assert_int_equal(rule.offset, 32);
}

static uint32_t analyses;

static bool counted_analysis(const struct code *code, struct code_point point,
			     struct frame_rule *rule)
{
	analyses++;
	return frames_x86_64.analyse(code, point, rule);
}

/* Each of 25,000 places may be a start, and only a long way to a return shows that it is none. */
TEST(the_search_for_a_start_gives_up_on_costly_code)
{
	enum {
		JUMPS = 200000,
		WAY = 2900
	};
	/* over and over: jmp 1f; jmp *(rax,rax,8). Then 1: cld, WAY times; pop rbx; ret */
	static uint8_t bytes[JUMPS + WAY + 2];
	struct code code = { { bytes, sizeof(bytes) }, START, .big_endian = false };
	struct frames frames = frames_x86_64;
	struct sweep *sweep = sweep_new(NULL, NULL);
	uint64_t start;

	require(sweep);
	for (uint32_t at = 0; at < JUMPS; at += 8) {
		uint64_t pair = 0xc024ff00000000e9 | (uint64_t)(JUMPS - at - 5) << 8;

		for (uint32_t i = 0; i < 8; i++)
			bytes[at + i] = (uint8_t)(pair >> 8 * i);
	}
	memset(bytes + JUMPS, 0xfc, WAY);
	bytes[JUMPS + WAY] = 0x5b;
	bytes[JUMPS + WAY + 1] = 0xc3;
	frames.analyse = counted_analysis;
	assert_false(sweep_find_start(sweep, &frames, &code, START + JUMPS - 16384, &start));
	assert_in_range(analyses, 1, 1000);
	free(sweep);
}

/* Segments that overlap can turn rising offsets into falling addresses. */
TEST(a_start_is_found_for_the_address_where_the_last_search_began)
{
	static const uint8_t add[] = { 0, 0x04, 0, 0x91 }, ret[] = { 0xc0, 0x03, 0x5f, 0xd6 };
	static uint8_t bytes[8200];
	struct code code = { { bytes, sizeof(bytes) }, START, .big_endian = false };
	struct sweep *sweep = sweep_new(NULL, NULL);
	uint64_t start;

	require(sweep);
	/* Three functions of add x0, x0, #1 and a ret. */
	for (uint32_t at = 0; at < sizeof(bytes); at += 4)
		memcpy(bytes + at, at == 1024 || at == 7168 || at == 8196 ? ret : add, sizeof(add));
	assert_true(sweep_find_start(sweep, &frames_arm64, &code, START + 8192, &start));
	assert_int_equal(start, START + 7172);
	assert_true(sweep_find_start(sweep, &frames_arm64, &code, START + 6144, &start));
	assert_int_equal(start, START + 1028);
	free(sweep);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_bytes_give_a_guess_or_nothing),
		cmocka_unit_test(a_stack_that_grows_for_ever_gets_no_rule),
		cmocka_unit_test(micromips_is_not_taken_for_mips16),
		cmocka_unit_test(a_mips16_constant_after_a_call_is_not_run),
		cmocka_unit_test(a_long_function_that_never_returns_gets_its_rule),
		cmocka_unit_test(the_search_for_a_start_gives_up_on_costly_code),
		cmocka_unit_test(a_start_is_found_for_the_address_where_the_last_search_began),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
