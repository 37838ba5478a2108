/* Decodes ARM instructions for arch/analyse/symbolic.h. */
#include "arch/analyse/arm.h"

#include "arch/analyse/analyse.h"

enum {
	MOV_LR_PC = 0x01a0e00f,
};

void arm_jump_through(struct executor *executor, uint32_t number)
{
	executor->flow = number == LR ? FLOW_RETURN : FLOW_INDIRECT;
	executor->through = number;
}

void arm_transfer(struct executor *executor, uint32_t word, uint32_t data, uint32_t offset)
{
	uint32_t base = field(word, 16, 4);

	symbolic_transfer(executor, word & LOAD, data, base, offset);
	/* If it is not from the stack, this is a stub that passes the link register on. */
	if (data == PC && (word & LOAD)) {
		executor->flow = FLOW_RETURN;
		executor->through = base == SP || base == 11 ? PC : LR;
	}
}

void arm_transfer_list(struct executor *executor, uint32_t word)
{
	uint32_t base = field(word, 16, 4), size = 0, offset;

	for (uint32_t i = 0; i <= PC; i++)
		size += field(word, i, 1) * 4;
	offset = (word & UP ? 0 : -size) + (!(word & UP) == !(word & BEFORE) ? 4 : 0);
	for (uint32_t i = 0; i <= PC; i++)
		if (field(word, i, 1)) {
			arm_transfer(executor, word, i, offset);
			offset += 4;
		}
	if (word & WRITE_BACK)
		symbolic_add(executor, base, base, word & UP ? size : -size);
}

void arm_transfer_indexed(struct executor *executor, uint32_t word, uint32_t second,
			  uint32_t offset)
{
	uint32_t base = field(word, 16, 4);

	if (!(word & UP))
		offset = -offset;
	arm_transfer(executor, word, field(word, 12, 4), word & BEFORE ? offset : 0);
	arm_transfer(executor, word, second, (word & BEFORE ? offset : 0) + 4);
	if ((word & WRITE_BACK) || !(word & BEFORE))
		symbolic_add(executor, base, base, offset);
}

void arm_decode_coprocessor(struct executor *executor, uint32_t word)
{
	if ((word & 0x0e2f0000) == 0x0c2d0000)
		symbolic_add(executor, SP, SP, (word & UP ? 4 : -4U) * field(word, 0, 8));
	/* vldr from a pool. The pc is a word further ahead in ARM code than in Thumb. */
	if ((word & 0x0fbf0e00) == 0x0d9f0a00)
		executor->data = (struct inline_data){
			(executor->path.position & ~3U) +
				4 * (field(word, 0, 8) + (executor->set == &arm_instructions)),
			word & 0x100 ? 8 : 4, 0
		};
}

void arm_load_literal(struct executor *executor, uint32_t to, uint32_t position)
{
	executor->data = (struct inline_data){ position, 4, 0 };
	symbolic_set(executor, to, code_at(executor->code, position, 4));
}

void arm_operate(struct executor *executor, enum operation operation, uint32_t to, uint32_t from)
{
	symbolic_sum(executor, to,
		     operation == MOVE			? SYMBOLIC_ZERO
		     : operation == OTHER || from == PC ? SYMBOLIC_UNKNOWN
							: from,
		     SYMBOLIC_SCRATCH, operation == SUBTRACT);
}

static void decode_arm_arithmetic(struct executor *executor, uint32_t word)
{
	uint32_t opcode = field(word, 21, 4), to = field(word, 12, 4), from = field(word, 16, 4);

	if (field(word, 25, 1))
		symbolic_set(executor, SYMBOLIC_SCRATCH,
			     rotate_right(word & 0xff, field(word, 8, 4) * 2));
	else
		symbolic_add(executor, SYMBOLIC_SCRATCH,
			     word & 0xff0 ? SYMBOLIC_UNKNOWN : word & 15, 0);
	if (opcode >> 2 == 2) /* comparisons */
		return;
	arm_operate(executor,
		    opcode == 4	   ? ADD
		    : opcode == 2  ? SUBTRACT
		    : opcode == 13 ? MOVE
				   : OTHER,
		    to, from);
	if (to == PC && from == PC) {
		executor->flow = FLOW_TABLE;
		executor->target = executor->path.position + 4;
	} else if (to == PC) {
		arm_jump_through(executor, opcode == 13 ? word & 15 : PC);
	}
}

static bool is_arm_call(uint32_t word)
{
	return word >> 28 == 15 ? field(word, 25, 3) == 5
				: field(word, 24, 4) == 11 || (word & 0x0ffffff0) == 0x012fff30;
}

static void decode_arm(struct executor *executor)
{
	uint32_t word = symbolic_fetch(executor, 4), next = executor->path.position;
	uint32_t kind = field(word, 25, 3), to = field(word, 12, 4);

	executor->condition = MIN(word >> 28, ALWAYS);
	executor->is_padding = word == 0xe320f000 || word == 0xe1a00000;
	if ((word & 0xffff0f00) == 0xe28f0000) /* adr, as for ldrd */
		executor->data = (struct inline_data){ next + 4 + (word & 0xff), 8, 0 };
	if (is_arm_call(word)) {
		executor->flow = FLOW_CALL;
	} else if (word >> 24 == 0xff || !word || (word & 0xfff000f0) == 0xe7f000f0) {
		executor->condition = ALWAYS;
		executor->flow = FLOW_STOP;
	} else if (word >> 28 == 15) {
		return;
	} else if (kind == 5) {
		executor->flow = FLOW_JUMP;
		executor->target = next + 4 + signed_field(word, 0, 24) * 4;
	} else if (kind == 4) {
		arm_transfer_list(executor, word);
	} else if (kind > 5) {
		arm_decode_coprocessor(executor, word);
	} else if ((word & 0x0ffffff0) == 0x012fff10) {
		arm_jump_through(executor, word & 15);
	} else if ((word & 0x0fff0000) == 0x059f0000 && to != PC) {
		arm_load_literal(executor, to, next + 4 + (word & 0xfff));
	} else if (kind == 2) {
		arm_transfer_indexed(executor, word, SYMBOLIC_SCRATCH, word & 0xfff);
	} else if (kind == 3) {
		if ((word & (LOAD | 0x10)) && to != PC)
			symbolic_forget(executor, to);
		else if ((word & (LOAD | 0x10)) == LOAD)
			executor->flow = FLOW_TABLE;
	} else if ((word & 0x0e5010d0) == 0x004000d0) { /* ldrd, strd */
		arm_transfer_indexed(executor, word | (word & 0x20 ? 0 : LOAD), to + 1,
				     field(word, 8, 4) << 4 | (word & 15));
	} else if ((word & 0x0e000090) == 0x90) { /* multiplications, and transfers of halves */
		if (!(word & 0x60) || (word & LOAD))
			symbolic_forget(executor, word & 0x60 ? to : field(word, 16, 4));
	} else if ((word & 0x0ff00000) == 0x03000000) {
		symbolic_set(executor, to, field(word, 16, 4) << 12 | (word & 0xfff));
	} else {
		decode_arm_arithmetic(executor, word);
	}
}

/* A call spoils the flags, so neither what follows it nor a prologue has a condition. */
static bool is_arm_data(const struct code *code, uint32_t position)
{
	uint32_t top = code_at(code, position, 4) >> 24;

	return top >> 4 < ALWAYS || top == 0xff;
}

const struct instruction_set arm_instructions = { decode_arm, is_arm_data, 0x4ff0, SP,	 11,
						  LR,	      4,	   4,	   false };

bool arm_follows_call(const struct code *code, uint64_t address)
{
	uint32_t position = (uint32_t)(address - code->start),
		 last = code_at(code, position - 3, 2);

	if (address & 1)
		return (last & 0xff87) == 0x4780 ||
		       (last >= 0xc000 && code_at(code, position - 5, 2) >> 11 == 30);
	return address % 4 == 0 && (is_arm_call(code_at(code, position - 4, 4)) ||
				    (code_at(code, position - 8, 4) & 0x0fffffff) == MOV_LR_PC);
}
