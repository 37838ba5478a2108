/* Decodes MIPS32 instructions for arch/analyse/symbolic.h. Odd addresses go to mips16.c. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/mips16.h"

enum {
	T7 = 15,
	S2 = 18,
	T9 = 25,
	SP = 29,
	FP,
	RA,
	TELLING_WORDS = 12, /* that tell the instruction set */
};

enum opcode {
	SPECIAL,
	REGIMM,
	J,
	JAL,
	BEQ,
	ADDI = 8,
	ADDIU,
	ORI = 13,
	LUI = 15,
	COP1 = 17,
	JALX = 29,
	LW = 35,
	SW = 43,
};

static void apply(struct executor *executor, uint32_t word)
{
	uint32_t opcode = word >> 26, from = symbolic_source(word, 21), to = field(word, 16, 5);
	uint32_t number = signed_field(word, 0, 16), function = word & 63;

	if (opcode == ADDIU || opcode == ADDI)
		symbolic_add(executor, to, from, number);
	else if (opcode == LUI)
		symbolic_set(executor, to, word << 16);
	else if (opcode == ORI) /* as the second half of a number */
		symbolic_add(executor, to, from, word & 0xffff);
	else if (opcode == LW || opcode == SW)
		symbolic_transfer(executor, opcode == LW, to, from, number);
	else if (opcode >> 3 == 1 || opcode >> 3 == 4)
		symbolic_forget(executor, to);
	else if (opcode == SPECIAL && function >= 32 && function <= 37 && function != 36)
		symbolic_sum(executor, field(word, 11, 5), from, symbolic_source(word, 16),
			     function & 2);
	else if (opcode == SPECIAL && function < 48 && function != 12 && function != 13)
		symbolic_forget(executor, field(word, 11, 5));
}

static bool is_call(uint32_t word)
{
	return word >> 26 == JAL || word >> 26 == JALX || (word & 0xfc00f83f) == 0xf809 ||
	       (word & 0xfc1c0000) == 0x04100000;
}

/* Whether ra is copied to register TO, from NEAREST to FARTHEST bytes before the position. */
static bool has_moved_link(const struct executor *executor, uint32_t to, uint32_t nearest,
			   uint32_t farthest)
{
	for (uint32_t back = nearest; back <= farthest; back += 4)
		if ((code_at(executor->code, executor->path.position - back, 4) & ~4U) ==
		    (0x03e00021 | to << 11))
			return true;
	return false;
}

/* A branch and its delay slot make one step. No task is ever stopped between the two. */
static void decode(struct executor *executor)
{
	uint32_t word = symbolic_fetch(executor, 4), opcode = word >> 26,
		 next = executor->path.position;
	uint32_t from = field(word, 21, 5);

	executor->is_padding = !word;
	executor->target = next + signed_field(word, 0, 16) * 4;
	if (word == 0x0320f809 && has_moved_link(executor, T7, 8, 12)) {
		/* A stub for lazy binding calls the loader, which returns to the address in t7. */
		executor->flow = FLOW_RETURN;
		executor->through = T7;
	} else if (word == 0x02400008 && has_moved_link(executor, S2, 12, 64)) {
		/* A stub that moves floating-point results for MIPS16 code has no frame. */
		executor->flow = FLOW_RETURN;
		executor->through = S2;
	} else if (is_call(word)) {
		executor->flow = FLOW_CALL;
	} else if (opcode == SPECIAL && (word & 62) == 8) {
		/* A stub may put the address in t9 as late as the delay slot. */
		bool sets_t9 =
			(code_at(executor->code, next, 4) & ~4U) == (from << 21 | T9 << 11 | 0x21);

		executor->flow = from == RA || from == T9 || sets_t9 ? FLOW_RETURN : FLOW_TABLE;
		executor->target = next + 4;
	} else if (opcode == J) {
		uint32_t start = (uint32_t)executor->code->start;

		executor->flow = FLOW_JUMP;
		executor->target = (((start + next) & 0xf0000000) | field(word, 0, 26) * 4) - start;
	} else if (word >> 16 == BEQ << 10 || word >> 16 == 0x0401) {
		executor->flow = FLOW_JUMP;
	} else if (opcode >> 2 == 5) { /* "likely": the slot counts only if the branch is taken */
		executor->flow = FLOW_JUMP;
		executor->condition = 0;
	} else if (opcode >> 2 == 1 || (opcode == REGIMM && !(word & 0x1c0000)) ||
		   (opcode == COP1 && from == 8)) {
		executor->flow = FLOW_BRANCH;
	} else if ((word & 0xfc00003f) == 13 || word == 0x34) { /* break, and an outright trap */
		executor->flow = FLOW_STOP;
		return;
	}
	apply(executor, executor->flow == FLOW_NEXT ? word : symbolic_fetch(executor, 4));
}

/* Odd addresses are those of either MIPS16 or microMIPS; no file has both. */
static bool is_mips16(const struct code *code, uint64_t address)
{
	const uint32_t micromips = 0x02000000;

	return (address & 1) && !(code->flags & micromips);
}

static const struct instruction_set set = { decode, NULL, 0xc0ff0000, SP, FP, RA, 4, 4, false };

/* MIPS16 code soon has a word that is no MIPS32 instruction of a program. */
const struct instruction_set *mips_set_at(const struct code *code, uint32_t position)
{
	const uint32_t has_mips16 = 0x04000000;
	const uint64_t unused_opcodes = 0xdcd430804f050000;

	for (uint32_t i = 0; (code->flags & has_mips16) && i < TELLING_WORDS; i++) {
		uint32_t word = code_at(code, position + 4 * i, 4);

		if (position % 4 || (unused_opcodes >> (word >> 26) & 1))
			return &mips16_instructions;
		if ((word & 0xfc1fffff) == 8) /* jr */
			break;
	}
	return &set;
}

bool mips_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	if (!is_mips16(code, point.address))
		return analyse_code(&set, code, point, rule);
	point.address--;
	return analyse_code(&mips16_instructions, code, point, rule);
}

bool mips_follows_call(const struct code *code, uint64_t address)
{
	uint32_t position = (uint32_t)(address - code->start);

	if (is_mips16(code, address))
		return mips16_call_ends_at(code, position - 1);
	return address % 4 == 0 && is_call(code_at(code, position - 8, 4));
}
