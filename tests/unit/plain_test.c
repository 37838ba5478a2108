/* The fast way through a plain frame, against the general one. */
#include "tests/unit/unit.h"

#include "unwind/plain.h"

enum {
	ROUNDS = 50000,
	WORDS = 16,
	STACK_START = 0x8000,
	WORD = sizeof(uintptr_t)
};

static int32_t random_words(int32_t least, uint32_t range)
{
	return (least + (int32_t)random_below(range)) * WORD;
}

static uint32_t random_register(const struct frames *frames)
{
	const uint8_t usual[] = { frames->sp, frames->fp, frames->link, frames->link };

	return random_below(3) ? usual[random_below(ARRAY_SIZE(usual))] : random_below(16);
}

static struct frame_rule random_rule(const struct frames *frames)
{
	struct frame_rule rule = { .offset = random_words(-1, WORDS),
				   .base = (uint8_t)random_register(frames),
				   .return_register = frames->link,
				   .is_signal = !random_below(20),
				   .is_guess = random_below(2) };

	for (uint32_t count = random_below(4); count; count--)
		if (random_below(10))
			frame_rule_save(&rule, random_register(frames), SAVED_AT_OFFSET,
					random_words(-5, 7) + !random_below(10));
		else
			frame_rule_save(&rule, random_register(frames), SAVED_IN_REGISTER, 4);
	return rule;
}

static void assert_alike(const struct cursor *a, const struct cursor *b)
{
	assert_int_equal(a->point.address, b->point.address);
	assert_int_equal(a->point.is_return, b->point.is_return);
	assert_int_equal(a->known, b->known);
	assert_int_equal(a->floor, b->floor);
	assert_int_equal(a->is_guess, b->is_guess);
	assert_int_equal(a->is_level, b->is_level);
	assert_int_equal(a->ran_out, b->ran_out);
	assert_memory_equal(a->values, b->values, sizeof(a->values));
}

TEST(a_plain_step_is_the_general_step_or_changes_nothing)
{
	const struct arch *arch = WORD == 8 ? &arch_arm64 : &arch_arm;
	uintptr_t stack[WORDS];
	struct user_state task = { .big_endian = HOST_BIG_ENDIAN,
				   .stack = { (const uint8_t *)stack, sizeof(stack) } };
	uint32_t taken = 0;

	random_seed(1);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		struct frame_rule rule = random_rule(arch->frames);
		struct plain_rule plain = plain_rule_of(&rule, arch);
		struct cursor general = { &task,
					  arch,
					  { 0x1000, true },
					  .stack_start = STACK_START },
			      fast;

		general.known = (random_u64() | random_u64()) & arch->frames->tracked;
		general.floor = STACK_START + (uint64_t)random_words(0, 4);
		general.is_level = random_below(2);
		for (uint32_t i = 0; i < REGISTER_COUNT; i++)
			general.values[i] = STACK_START + (uint64_t)random_words(-2, WORDS);
		for (uint32_t i = 0; i < WORDS; i++)
			stack[i] = random_below(8) ? (uintptr_t)random_u64() : 0;
		fast = general;
		require(plain_suits(&fast));
		if (plain_apply(&fast, arch->frames, reader_of(task.stack, HOST_BIG_ENDIAN), &rule,
				&plain)) {
			require(cursor_apply(&general, &rule, NULL));
			require(general.point.address);
			taken++;
		}
		assert_alike(&fast, &general);
	}
	assert_true(taken > ROUNDS / 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plain_step_is_the_general_step_or_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
