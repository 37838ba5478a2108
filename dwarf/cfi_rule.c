/* Runs an entry's instructions up to an address, to learn the rule that holds there. */
#include "dwarf/cfi.h"

enum instruction {
	NOP,
	SET_LOCATION,
	ADVANCE_1,
	ADVANCE_2,
	ADVANCE_4,
	OFFSET_EXTENDED,
	RESTORE_EXTENDED,
	UNDEFINED,
	SAME_VALUE,
	REGISTER,
	REMEMBER_STATE,
	RESTORE_STATE,
	DEFINE_FRAME,
	DEFINE_BASE,
	DEFINE_OFFSET,
	DEFINE_EXPRESSION,
	EXPRESSION,
	OFFSET_EXTENDED_SIGNED,
	DEFINE_FRAME_SIGNED,
	DEFINE_OFFSET_SIGNED,
	VALUE_OFFSET,
	VALUE_OFFSET_SIGNED,
	VALUE_EXPRESSION,
	NEGATE_SIGNING_WITH_PC = 0x2c,
	NEGATE_SIGNING,
	ARGUMENTS_SIZE,
	/* These carry an operand in their low six bits. */
	ADVANCE = 0x40,
	OFFSET = 0x80,
	RESTORE = 0xc0
};

enum {
	POWERPC_LINK_COLUMN = 65,
	OLD_POWERPC_LINK_COLUMN = 108,
	REMEMBERED_LIMIT = 8
};

struct run {
	const struct cfi_entry *entry;
	uint64_t location, target, tracked;
	struct frame_rule *rule;
	struct frame_rule initial, remembered[REMEMBERED_LIMIT];
	uint32_t remembered_count;
	int32_t plain_offset; /* of the frame, before an expression took its place */
	struct reader in; /* fails at anything that cannot be followed */
};

static uint32_t register_of(const struct run *run, uint64_t column)
{
	if (column == POWERPC_LINK_COLUMN || column == OLD_POWERPC_LINK_COLUMN)
		return run->tracked & BIT(REGISTER_POWERPC_LINK) ? REGISTER_POWERPC_LINK
								 : NO_REGISTER;
	if (column < REGISTER_POWERPC_LINK)
		return (uint32_t)column;
	return column == run->entry->return_column ? REGISTER_PC : NO_REGISTER;
}

static void save(struct run *run, uint64_t column, enum saving saving, int64_t offset)
{
	uint32_t number = register_of(run, column);

	if (column == run->entry->return_column)
		run->rule->is_root = false;
	if ((run->tracked & BIT(number)) && !frame_rule_save(run->rule, number, saving, offset))
		reader_fail(&run->in);
}

static void restore(struct run *run, uint64_t column)
{
	uint32_t number = register_of(run, column);

	save(run, column, SAVED_IN_REGISTER, number);
	for (uint32_t i = 0; i < run->initial.saved_count; i++)
		if (run->initial.saved[i].number == number)
			save(run, column, run->initial.saved[i].saving,
			     run->initial.saved[i].offset);
}

static int64_t read_scaled(struct run *run, bool is_signed)
{
	uint64_t value = is_signed ? (uint64_t)read_sleb(&run->in) : read_uleb(&run->in);

	return (int64_t)(value * (uint64_t)run->entry->data_factor);
}

/* Passes over a block, and gives the way to it from the rule's `expressions`. */
static int64_t pass_block(struct run *run)
{
	const uint8_t *block = run->in.data + run->in.position;

	if (!run->rule->expressions)
		run->rule->expressions = block;
	reader_skip(&run->in, read_uleb(&run->in));
	return block - run->rule->expressions;
}

static void change_register(struct run *run, uint32_t instruction)
{
	uint64_t column = read_uleb(&run->in);

	if (instruction == OFFSET_EXTENDED || instruction == OFFSET_EXTENDED_SIGNED) {
		save(run, column, SAVED_AT_OFFSET,
		     read_scaled(run, instruction != OFFSET_EXTENDED));
	} else if (instruction == RESTORE_EXTENDED) {
		restore(run, column);
	} else if (instruction == SAME_VALUE || instruction == REGISTER) {
		save(run, column, SAVED_IN_REGISTER,
		     register_of(run, instruction == REGISTER ? read_uleb(&run->in) : column));
	} else if (instruction == EXPRESSION || instruction == VALUE_EXPRESSION) {
		save(run, column,
		     instruction == EXPRESSION ? SAVED_AT_EXPRESSION : SAVED_AS_EXPRESSION,
		     pass_block(run));
	} else if (instruction == UNDEFINED) {
		save(run, column, SAVED_IN_REGISTER, NO_REGISTER);
		run->rule->is_root |= column == run->entry->return_column;
	} else if (instruction == VALUE_OFFSET || instruction == VALUE_OFFSET_SIGNED) {
		/* Compilers say this only of the stack pointer, which gets that value anyway. */
		read_uleb(&run->in);
	} else {
		reader_fail(&run->in);
	}
}

static void change_frame(struct run *run, uint32_t instruction)
{
	struct frame_rule *rule = run->rule;

	if (rule->base != NO_REGISTER)
		run->plain_offset = rule->offset;
	rule->offset = run->plain_offset;
	if (instruction == DEFINE_EXPRESSION) {
		rule->base = NO_REGISTER;
		rule->offset = (int32_t)pass_block(run);
		return;
	}
	if (instruction != DEFINE_OFFSET && instruction != DEFINE_OFFSET_SIGNED) {
		rule->base = (uint8_t)register_of(run, read_uleb(&run->in));
		rule->base = MIN(rule->base, REGISTER_COUNT);
	}
	/* An expression has no offset to change. */
	if (rule->base == NO_REGISTER)
		reader_fail(&run->in);
	else if (instruction == DEFINE_FRAME || instruction == DEFINE_OFFSET)
		rule->offset = (int32_t)read_uleb(&run->in);
	else if (instruction != DEFINE_BASE)
		rule->offset = (int32_t)read_scaled(run, true);
}

static void run_instruction(struct run *run, uint32_t instruction)
{
	uint32_t operand = instruction % ADVANCE;

	if (instruction >= RESTORE)
		restore(run, operand);
	else if (instruction >= OFFSET)
		save(run, operand, SAVED_AT_OFFSET, read_scaled(run, false));
	else if (instruction >= ADVANCE)
		run->location += operand * run->entry->code_factor;
	else if (instruction >= ADVANCE_1 && instruction <= ADVANCE_4)
		run->location += read_sized(&run->in, 1U << (instruction - ADVANCE_1)) *
				 run->entry->code_factor;
	else if (instruction == SET_LOCATION && !run->entry->pointer_encoding)
		run->location = read_address(&run->in);
	else if (instruction == REMEMBER_STATE && run->remembered_count < REMEMBERED_LIMIT)
		run->remembered[run->remembered_count++] = *run->rule;
	else if (instruction == RESTORE_STATE && run->remembered_count)
		*run->rule = run->remembered[--run->remembered_count];
	else if ((instruction >= DEFINE_FRAME && instruction <= DEFINE_EXPRESSION) ||
		 instruction == DEFINE_FRAME_SIGNED || instruction == DEFINE_OFFSET_SIGNED)
		change_frame(run, instruction);
	else if (instruction == ARGUMENTS_SIZE)
		read_uleb(&run->in);
	else if (instruction != NOP && instruction != NEGATE_SIGNING &&
		 instruction != NEGATE_SIGNING_WITH_PC)
		change_register(run, instruction);
}

static bool run_all(struct run *run, struct reader instructions)
{
	run->in = instructions;
	while (reader_left(&run->in) && run->location <= run->target)
		run_instruction(run, read_u8_fast(&run->in));
	return reader_ok(&run->in);
}

bool cfi_rule(const struct cfi_entry *entry, uint64_t address, uint64_t tracked,
	      struct frame_rule *rule)
{
	struct run run;

	run.entry = entry;
	run.location = entry->start;
	run.target = address;
	run.tracked = tracked;
	run.rule = rule;
	run.initial.saved_count = 0;
	run.remembered_count = 0;
	run.plain_offset = 0;
	rule->base = REGISTER_COUNT;
	rule->is_signal = entry->is_signal;
	rule->return_register = (uint8_t)register_of(&run, entry->return_column);
	if (rule->return_register == NO_REGISTER)
		return false;
	run.tracked |= BIT(rule->return_register);
	if (!run_all(&run, entry->common))
		return false;
	run.initial = *rule;
	return run_all(&run, entry->own) && (rule->is_root || rule->base != REGISTER_COUNT);
}
