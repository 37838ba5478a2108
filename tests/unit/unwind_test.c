#include "tests/unit/unit.h"

#include "arch/exidx.h"
#include "dwarf/evaluate.h"
#include "unwind/cursor.h"

#define BYTES(text) ((struct span){ (const uint8_t *)(text), sizeof(text) - 1 })

enum {
	RBP = 6,
	RSP,
	RIP = 16,
	ARM_SP = 13,
	ARM_LR,
	ARM_PC,
	ROUNDS = 20000,
	NOT_SAVED = 1
};

/* An .eh_frame at 0x2000, for a function at 0x1000 to 0x1040. */
static const char eh_frame[] =
	"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
	"\x2c\0\0\0\x1c\0\0\0\xe0\xef\xff\xff\x40\0\0\0\0"
	"\x41\x0e\x10\x86\x02" /* 1: the frame is at rsp+16, with rbp at -16 */
	"\x43\x0d\x06" /* 4: at rbp+16 */
	"\x4c\x0a\x0c\x07\x08\xc6" /* 0x10: remember; at rsp+8, and rbp is restored */
	"\x41\x0b" /* 0x11: as remembered */
	"\x4f\x0f\x03\x77\x08\x06" /* 0x20: at *(rsp+8) */
	"\x48\x0d\x07" /* 0x28: at rsp, with the offset from before */
	"\x48\x07\x10" /* 0x30: no caller */
	"\x48\x90\x01" /* 0x38: there is one again */
	"\0\0\0";

static int32_t slot_of(const struct frame_rule *rule, uint32_t number)
{
	for (uint32_t i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].number == number && rule->saved[i].saving == SAVED_AT_OFFSET)
			return rule->saved[i].offset;
	return NOT_SAVED;
}

static bool rule_at(struct span section, uint64_t address, struct tables *tables,
		    struct frame_rule *rule)
{
	struct cfi_entry entry;
	bool found;

	tables->eh_frame = (struct cfi){ reader_of(section, false), 0x2000, 1, .is_eh = true };
	*rule = (struct frame_rule){ 0 };
	found = cfi_find(&tables->eh_frame, address, &entry) &&
		cfi_rule(&entry, address, frames_x86_64.tracked, rule);
	cfi_free(&tables->eh_frame);
	return found;
}

/* A copy on the heap, so that a read past its end is caught. */
static struct span mutated(struct span original)
{
	size_t size = random_below(4) ? original.size : 1 + random_below((uint32_t)original.size);
	uint8_t *copy = malloc(size);

	require(copy);
	memcpy(copy, original.data, size);
	for (uint32_t left = 1 + random_below(3); left; left--)
		copy[random_below((uint32_t)size)] = (uint8_t)random_u64();
	return (struct span){ copy, size };
}

TEST(each_row_of_an_entry_holds_from_its_address_to_the_next)
{
	static const int32_t rows[][4] = {
		{ 0x1000, RSP, 8, NOT_SAVED }, { 0x1001, RSP, 16, -16 },
		{ 0x1003, RSP, 16, -16 },      { 0x100f, RBP, 16, -16 },
		{ 0x1010, RSP, 8, NOT_SAVED }, { 0x1011, RBP, 16, -16 },
		{ 0x1028, RSP, 16, -16 },
	};
	struct tables tables = { 0 };
	struct frame_rule rule;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		require(rule_at(BYTES(eh_frame), (uint64_t)rows[i][0], &tables, &rule));
		assert_int_equal(rule.base, rows[i][1]);
		assert_int_equal(rule.offset, rows[i][2]);
		assert_int_equal(slot_of(&rule, RBP), rows[i][3]);
		assert_int_equal(slot_of(&rule, RIP), -8);
	}
	assert_true(rule_at(BYTES(eh_frame), 0x1037, &tables, &rule) && rule.is_root);
	assert_true(rule_at(BYTES(eh_frame), 0x103f, &tables, &rule) && !rule.is_root);
	assert_false(rule_at(BYTES(eh_frame), 0x1040, &tables, &rule));
	assert_false(rule_at(BYTES(eh_frame), 0xfff, &tables, &rule));
}

/* Puts CURSOR at 0x1000, with rbp and rsp at the start of STACK, which lies at 0x8000. */
static void begin(struct cursor *cursor, struct user_state *task, struct span stack)
{
	static const uint64_t registers[] = { 0x8000, 0x8000, 0x1000 };

	*task = (struct user_state){ .kernel_arch = &arch_x86_64,
				     .big_endian = HOST_BIG_ENDIAN,
				     .register_mask = 0x1c0,
				     .registers = { (const uint8_t *)registers, sizeof(registers) },
				     .stack = stack };
	require(unwind_begin(cursor, task));
}

TEST(a_signature_is_removed_wherever_the_stack_lies)
{
	const uint64_t vdso = 0xffff8a001234, signature = 0x0035000000000000;
	struct cursor cursor = { .stack_start = 0xffffe0000000, .point.address = 0x400000 };

	assert_int_equal(cursor_without_signature(&cursor, vdso | signature), vdso);
	cursor.stack_start = 0x500000;
	assert_int_equal(cursor_without_signature(&cursor, vdso), vdso);
	assert_int_equal(cursor_without_signature(&cursor, 0x400100 | signature), 0x400100);
}

TEST(a_frame_is_found_through_an_expression)
{
	const uint64_t stack[] = { 0, 0x8020, 0x9000, 0x1234 };
	struct tables tables = { 0 };
	struct user_state task;
	struct frame_rule rule;
	struct cursor cursor;

	begin(&cursor, &task, (struct span){ (const uint8_t *)stack, sizeof(stack) });
	require(rule_at(BYTES(eh_frame), 0x1020, &tables, &rule));
	require(cursor_apply(&cursor, &rule, &tables));
	assert_int_equal(cursor.point.address, 0x1234);
	assert_int_equal(cursor.values[RSP], 0x8020);
	assert_int_equal(cursor.values[RBP], 0x9000);
}

TEST(damaged_tables_and_stacks_never_make_a_loop)
{
	struct tables tables = { 0 };
	uint32_t walked = 0;

	random_seed(1);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		struct span section = mutated(BYTES(eh_frame));
		struct user_state task;
		struct frame_rule rule;
		struct cursor cursor;
		uint64_t stack[16];

		for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
			stack[i] = 0x8000 + 8 * random_below(ARRAY_SIZE(stack));
		begin(&cursor, &task, (struct span){ (const uint8_t *)stack, sizeof(stack) });
		for (uint32_t depth = 0;
		     rule_at(section, 0x1000 + random_below(0x30), &tables, &rule);
		     depth++, walked++) {
			rule.is_signal = !random_below(8);
			if (random_below(4) ? !cursor_apply(&cursor, &rule, &tables)
					    : !cursor_follow_frame_pointer(&cursor))
				break;
			require(depth < sizeof(stack));
		}
		free((void *)(uintptr_t)section.data);
	}
	assert_true(walked > ROUNDS / 2);
}

/* Register N holds 0x100 * N + 11, and memory holds its address's complement. */
static bool pretend_register(void *context, uint64_t number, uint64_t *value)
{
	(void)context;
	*value = 0x100 * number + 11;
	return number <= RIP;
}

static bool pretend_memory(void *context, uint64_t address, uint64_t *value)
{
	(void)context;
	*value = ~address;
	return address != 0;
}

static bool evaluate(struct span code, uint64_t *value)
{
	*value = 1000;
	return dwarf_evaluate(reader_of(code, false),
			      &(struct machine){ pretend_register, pretend_memory, NULL }, value);
}

/* GNU ld's for a PLT: rsp + 8, and 8 more from the eleventh byte of a stub on. */
#define PLT_EXPRESSION "\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22"

TEST(expressions_give_the_standards_results_or_fail)
{
	const struct {
		struct span code;
		uint64_t value; /* 0 for a failure */
	} cases[] = {
		{ BYTES(PLT_EXPRESSION), 0x70b + 16 },
		{ BYTES("\x23\x80\x01"), 1128 }, /* plus_uconst 128 */
		{ BYTES("\x09\xf0\x1a\x32\x1c"), 990 }, /* and with -16; minus 2 */
		{ BYTES("\x76\x75\x06"), ~0x600ULL }, /* the word at rbp - 11 */
		{ BYTES("\x35\x16\x1c\x1f"), 995 }, /* 5; swap; minus; neg */
		{ BYTES("\x09\xff\x31\x2d\x28\x01\0\x37"), 1000 }, /* -1 < 1, so 7 is skipped */
		{ BYTES("\x2f\xfd\xff"), 0 }, /* a jump to itself */
		{ BYTES("\x12\x2f\xfc\xff"), 0 }, /* dup without end */
		{ BYTES("\x22"), 0 }, /* one operand is missing */
		{ BYTES("\x30\x06"), 0 }, /* memory that is not known */
		{ BYTES("\x81\0"), 0 }, /* and such a register */
	};
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(evaluate(cases[i].code, &value) ? value : 0, cases[i].value);
}

TEST(damaged_expressions_end)
{
	uint32_t failures = 0;
	uint64_t value;

	random_seed(2);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		struct span code = mutated(BYTES(PLT_EXPRESSION));

		failures += !evaluate(code, &value);
		free((void *)(uintptr_t)code.data);
	}
	assert_in_range(failures, 1, ROUNDS - 1);
}

static struct reader words(const uint32_t *data, size_t size)
{
	return reader_of((struct span){ (const uint8_t *)data, size }, HOST_BIG_ENDIAN);
}

/* Each comment is what `readelf -u` makes of the words. */
static const struct {
	uint32_t words[4];
	int32_t base, offset, return_register, number, slot;
} descriptions[] = {
	/* finish */
	{ { 0x80b0b0b0 }, ARM_SP, 0, ARM_LR, ARM_LR, NOT_SAVED },
	/* vsp = vsp + 12; pop {r4, r5, r14} */
	{ { 0x8002a9b0 }, ARM_SP, 24, ARM_LR, 4, -12 },
	/* vsp = r11; vsp = vsp - 4; pop {r11, r14} */
	{ { 0x81019b40, 0x8480b0b0 }, 11, 4, ARM_LR, 11, -8 },
	/* vsp = vsp + 2404; pop {D8-D9}; pop {r3}; pop {r14} */
	{ { 0x8102b2d8, 0x03c981b1, 0x088400b0 }, ARM_SP, 2428, ARM_LR, 3, -8 },
	/* after a personality routine: pop {D8}; pop {r4, r15} */
	{ { 0x7ffff000, 0x01d08801, 0xb0b0b0b0 }, ARM_SP, 16, ARM_PC, ARM_PC, -4 },
};

TEST(arm_descriptions_of_each_form_give_their_rule)
{
	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++) {
		struct frame_rule rule = { 0 };

		require(exidx_rule(words(descriptions[i].words, 16), &rule));
		assert_int_equal(rule.base, descriptions[i].base);
		assert_int_equal(rule.offset, descriptions[i].offset);
		assert_int_equal(rule.return_register, descriptions[i].return_register);
		assert_int_equal(slot_of(&rule, (uint32_t)descriptions[i].number),
				 descriptions[i].slot);
	}
}

TEST(arm_descriptions_that_cannot_be_followed_are_refused)
{
	/* "Refuse to unwind"; a spare code; an unknown form; a missing word; a base that was popped
	 */
	const uint32_t refused[] = { 0x808000b0, 0x80ffb0b0, 0x8300b0b0, 0x81010101, 0x80a397b0 };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(exidx_rule(words(&refused[i], 4), &(struct frame_rule){ 0 }));
}

/* At 0x2000, for functions at 0x1000, 0x1100 and 0x1200. */
static const uint32_t arm_index[] = {
	0x7ffff000, 0x80b0b0b0, 0x7ffff0f8, 0x7ffffef4, 0x7ffff1f0, 1
};

TEST(an_arm_index_leads_to_itself_or_to_the_other_table)
{
	static const uint32_t found[][2] = {
		{ 0xfff, 0 },	    { 0x1000, 0x2004 }, { 0x10ff, 0x2004 },
		{ 0x1100, 0x1f00 }, { 0x1200, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(found); i++)
		assert_int_equal(
			exidx_find(words(arm_index, sizeof(arm_index)), 0x2000, found[i][0])
				.description,
			found[i][1]);
}

TEST(damaged_arm_tables_give_a_sound_rule_or_none)
{
	random_seed(3);
	for (uint32_t round = 0; round < ROUNDS; round++) {
		const uint32_t *original = descriptions[round % ARRAY_SIZE(descriptions)].words;
		struct span bytes = mutated((struct span){ (const uint8_t *)original, 16 });
		struct frame_rule rule = { 0 };

		exidx_find(reader_of(bytes, HOST_BIG_ENDIAN), 0x2000, (uint32_t)random_u64());
		if (exidx_rule(reader_of(bytes, HOST_BIG_ENDIAN), &rule))
			for (uint32_t i = 0; i < rule.saved_count; i++)
				assert_true(rule.saved[i].number <= ARM_PC &&
					    rule.saved[i].offset % 4 == 0);
		free((void *)(uintptr_t)bytes.data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_row_of_an_entry_holds_from_its_address_to_the_next),
		cmocka_unit_test(a_signature_is_removed_wherever_the_stack_lies),
		cmocka_unit_test(a_frame_is_found_through_an_expression),
		cmocka_unit_test(damaged_tables_and_stacks_never_make_a_loop),
		cmocka_unit_test(expressions_give_the_standards_results_or_fail),
		cmocka_unit_test(damaged_expressions_end),
		cmocka_unit_test(arm_descriptions_of_each_form_give_their_rule),
		cmocka_unit_test(arm_descriptions_that_cannot_be_followed_are_refused),
		cmocka_unit_test(an_arm_index_leads_to_itself_or_to_the_other_table),
		cmocka_unit_test(damaged_arm_tables_give_a_sound_rule_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
