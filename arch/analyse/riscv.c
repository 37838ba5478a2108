/* Decodes RV64GC instructions for arch/analyse/symbolic.h. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/symbolic.h"

enum {
	RA = 1,
	SP,
	T1 = 6,
	FP = 8,
	T3 = 28,
};

enum opcode {
	LOAD = 0x03,
	OP_IMM = 0x13,
	OP_IMM_32 = 0x1b,
	STORE = 0x23,
	OP = 0x33,
	LUI = 0x37,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
};

/*
 * Gathers a scattered number. PLACES has a character for each bit of WORD from TOP down: that
 * bit's place in the number, counted from 'a', or '-'. The first is the sign, if IS_SIGNED.
 */
static uint32_t gather(uint32_t word, uint32_t top, const char *places, bool is_signed)
{
	uint32_t number = is_signed && field(word, top, 1) ? ~0U << (*places - 'a') : 0;

	for (; *places; places++, top--)
		if (*places != '-')
			number |= field(word, top, 1) << (*places - 'a');
	return number;
}

static void jump_through(struct executor *executor, uint32_t from, uint32_t link)
{
	if (link == RA) {
		executor->flow = FLOW_CALL;
	} else if (from == RA || from == T1 || from == T3) { /* far tail calls, and stubs */
		executor->flow = FLOW_RETURN;
	} else {
		executor->flow = link ? FLOW_STOP : FLOW_INDIRECT;
		executor->through = from;
	}
	executor->target = executor->path.position;
}

static void decode_compressed(struct executor *executor, uint32_t half)
{
	uint32_t to = field(half, 7, 5), other = field(half, 2, 5),
		 here = executor->path.position - 2;
	uint32_t number = gather(half, 12, "f-----edcba", true),
		 kind = (half & 3) << 3 | half >> 13;

	if (!half || half == 0x9002) { /* unimp, ebreak */
		executor->flow = FLOW_STOP;
	} else if (kind == 000) {
		symbolic_add(executor, 8 + (other & 7), SP, gather(half, 12, "fejihgcd", false));
	} else if (kind == 002 || kind == 003) {
		symbolic_forget(executor, 8 + (other & 7));
	} else if (kind >= 010 && kind <= 012) {
		symbolic_add(executor, to, kind == 012 ? SYMBOLIC_ZERO : to, number);
	} else if (kind == 013 && to == SP) {
		symbolic_add(executor, SP, SP, gather(half, 12, "j-----egihf", true));
	} else if (kind == 013) {
		symbolic_set(executor, to, number << 12);
	} else if (kind == 014 || kind == 020) {
		symbolic_forget(executor, kind == 014 ? 8 + (to & 7) : to);
	} else if (kind == 015) {
		executor->flow = FLOW_JUMP;
		executor->target = here + gather(half, 12, "lejikghdcbf", true);
	} else if (kind == 016 || kind == 017) {
		executor->flow = FLOW_BRANCH;
		executor->target = here + gather(half, 12, "ied---hgcbf", true);
	} else if (kind == 023) {
		symbolic_transfer(executor, true, to, SP, gather(half, 12, "f-----edihg", false));
	} else if (kind == 027) {
		symbolic_transfer(executor, false, other, SP, gather(half, 12, "fedihg", false));
	} else if (kind == 024 && other) {
		symbolic_sum(executor, to, half & 0x1000 ? to : SYMBOLIC_ZERO, other, false);
	} else if (kind == 024) {
		jump_through(executor, to, field(half, 12, 1));
	}
}

static void decode(struct executor *executor)
{
	uint32_t here = executor->path.position, word = symbolic_fetch(executor, 2);
	uint32_t opcode = word & 0x7f, to = field(word, 7, 5), function = field(word, 12, 3), from;

	if ((word & 3) != 3) {
		executor->is_padding = word == 1;
		decode_compressed(executor, word);
		return;
	}
	word |= symbolic_fetch(executor, 2) << 16;
	from = symbolic_source(word, 15);
	executor->is_padding = word == OP_IMM;
	if (opcode == JAL) {
		executor->flow = to == RA ? FLOW_CALL : to ? FLOW_STOP : FLOW_JUMP;
		executor->target = here + gather(word, 31, "ukjihgfedcbltsrqponm", true);
	} else if (opcode == JALR) {
		jump_through(executor, from, to);
	} else if (opcode == BRANCH) {
		executor->flow = FLOW_BRANCH;
		executor->target = here + gather(word, 31, "mkjihgf-------------edcbl", true);
	} else if (opcode == STORE && function == 3) {
		symbolic_transfer(executor, false, field(word, 20, 5), from,
				  signed_field(word, 25, 7) << 5 | to);
	} else if (opcode == LOAD && function == 3) {
		symbolic_transfer(executor, true, to, from, signed_field(word, 20, 12));
	} else if ((opcode == OP_IMM || opcode == OP_IMM_32) && !function) {
		symbolic_add(executor, to, from, signed_field(word, 20, 12));
	} else if ((word & 0xbe00707f) == OP) {
		symbolic_sum(executor, to, from, symbolic_source(word, 20), field(word, 30, 1));
	} else if (opcode == LUI) {
		symbolic_set(executor, to, word & ~0xfffU);
	} else if (opcode == LOAD || (opcode & 0x53) == OP_IMM) {
		symbolic_forget(executor, to);
	}
}

static const struct instruction_set set = { decode, NULL, 0x0ffc0302, SP, FP, RA, 2, 16, false };

const struct instruction_set *riscv_set_at(const struct code *code, uint32_t position)
{
	(void)code;
	(void)position;
	return &set;
}

bool riscv_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse_code(&set, code, point, rule);
}

bool riscv_follows_call(const struct code *code, uint64_t address)
{
	uint32_t word = code_at(code, (uint32_t)(address - code->start) - 4, 4);

	return address % 2 == 0 && ((word & 0xff7) == (RA << 7 | JALR) ||
				    ((word >> 16 & 0xf07f) == 0x9002 && word >> 16 != 0x9002));
}
