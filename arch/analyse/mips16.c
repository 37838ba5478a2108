/*
 * Decodes MIPS16 and MIPS16e instructions for arch/analyse/symbolic.h.
 *
 * An instruction is a halfword, or two: jal, or any after the prefix EXTEND, which widens its
 * number. A WORD here has the prefix, or zero, in its upper half. Jumps have delay slots, except
 * in their compact forms; branches have none. Constants and switch tables lie among the code.
 */
#include "arch/analyse/mips16.h"

enum {
	S0 = 16,
	S1,
	S2,
	T8 = 24,
	T9,
	SP = 29,
	S8,
	RA,
	A3 = 7,
};

enum opcode {
	ADDIU_SP,
	ADDIU_PC,
	B,
	JAL,
	BEQZ,
	BNEZ,
	SHIFT,
	ADDIU_3 = 8,
	ADDIU,
	SLTI,
	SLTIU,
	I8,
	LI,
	CMPI,
	LB = 16,
	LH,
	LW_SP,
	LW,
	LBU,
	LHU,
	LW_PC,
	SB = 24,
	SH,
	SW_SP,
	SW,
	RRR,
	RR,
	EXTEND,
};

enum i8_function {
	BTEQZ,
	BTNEZ,
	SW_RA,
	ADJUST_SP,
	SAVE_RESTORE,
	MOVE_TO_ANY,
	MOVE_FROM_ANY = 7,
};

enum {
	JUMP = RR << 11, /* through a register; with these bits: */
	THROUGH_RA = 0x20,
	LINK = 0x40,
	COMPACT = 0x80,
	SAVE_RA = 0x64c0,
	NOP = 0x6500,
	BREAK_DIVISION = 0xe8e5,
	POOL_REACH = 16384, /* bytes from a load to its constant */
	SAVE_REACH = 128, /* bytes that a function may run before it builds its frame */
};

static uint32_t half_at(const struct code *code, uint32_t position)
{
	return code_at(code, position, 2);
}

static uint32_t opcode_of(uint32_t word)
{
	return field(word, 11, 5);
}

/* The register that three bits of WORD name, from bit LOW up. */
static uint32_t register_at(uint32_t word, uint32_t low)
{
	uint32_t number = field(word, low, 3);

	return number < 2 ? S0 + number : number;
}

/* The signed number of an extended instruction; PLAIN if there is no prefix. */
static uint32_t number_of(uint32_t word, uint32_t plain)
{
	return word >> 16 ? signed_field(word, 16, 5) << 11 | field(word, 21, 6) << 5 | (word & 31)
			  : plain;
}

/* What an instruction that begins at POSITION and counts from the pc refers to. */
static uint32_t pc_relative(uint32_t word, uint32_t position)
{
	return (position & ~3U) + number_of(word, (word & 0xff) * 4);
}

/* It comes after an odd number of halves that could be first ones. */
static bool is_second_half(const struct code *code, uint32_t position)
{
	uint32_t run = 0;

	while (run < 16 &&
	       (BIT(opcode_of(half_at(code, position - 2 - 2 * run))) & (BIT(JAL) | BIT(EXTEND))))
		run++;
	return run % 2;
}

/* The instruction whose last half is at POSITION, which moves to its start. */
static uint32_t word_ending_at(const struct code *code, uint32_t *position)
{
	uint32_t half = half_at(code, *position);

	if (!is_second_half(code, *position))
		return half;
	*position -= 2;
	return opcode_of(half_at(code, *position)) == JAL ? JAL << 11
							  : half_at(code, *position) << 16 | half;
}

/* Whether the last half of a step of a prologue is at POSITION: save, sw ra, or a lowering of sp.
 */
static bool builds_frame(const struct code *code, uint32_t position)
{
	uint32_t function = field(half_at(code, position), 8, 8) - (I8 << 3), word;

	if (function < SW_RA || function > SAVE_RESTORE)
		return false;
	word = word_ending_at(code, &position);
	if (function == ADJUST_SP)
		return (int32_t)number_of(word, signed_field(word, 0, 8)) < 0;
	return opcode_of(word) == I8 && (function == SW_RA || field(word, 7, 1));
}

/* Whether the function before POSITION, which is aligned, takes the word there as a constant. */
static bool is_constant(const struct code *code, uint32_t position)
{
	uint32_t reach = MIN(position, POOL_REACH);

	for (uint32_t back = 2; back <= reach; back += 2) {
		uint32_t at = position - back, half = half_at(code, at), word;

		if (builds_frame(code, at))
			reach = MIN(reach, back + SAVE_REACH);
		if (opcode_of(half) != LW_PC && opcode_of(half) != ADDIU_PC)
			continue;
		word = word_ending_at(code, &at);
		if (opcode_of(word) != JAL && pc_relative(word, at) == position)
			return true;
	}
	return false;
}

/* Or the second half of an instruction, or the start of a MIPS32 function. */
static bool is_data(const struct code *code, uint32_t position)
{
	uint32_t aligned = ALIGN_UP(position, 4), top = code_at(code, aligned, 4) >> 16;

	/* A function may begin after a constant that looks like a first half. */
	if (is_second_half(code, position))
		return position % 4 || !is_constant(code, position - 4);
	if (position % 4 && half_at(code, position) != NOP)
		return false;
	/* addiu sp, sp and lui gp */
	return top == 0x27bd || top == 0x3c1c || is_constant(code, aligned);
}

/* The registers lie at the top of the frame. The arguments that may go with them do not matter. */
static void save_or_restore(struct executor *executor, uint32_t word)
{
	uint32_t size = (field(word, 20, 4) << 4 | (word & 15)) * 8, more = field(word, 24, 3);
	uint32_t list = field(word, 6, 1) << RA | field(word, 5, 1) << S0 |
			field(word, 4, 1) << S1 | ((1U << MIN(more, 6)) - 1) << S2 |
			(uint32_t)(more == 7) << S8;
	bool restores = !field(word, 7, 1);
	uint32_t offset = 0;

	if (!size && !(word >> 16))
		size = 128;
	if (restores)
		symbolic_add(executor, SP, SP, size);
	for (uint32_t i = RA; i >= S0; i--)
		if (field(list, i, 1)) {
			offset -= 4;
			symbolic_transfer(executor, restores, i, SP, offset);
		}
	if (!restores)
		symbolic_add(executor, SP, SP, -size);
}

static void branch(struct executor *executor, enum flow flow, uint32_t word, uint32_t width)
{
	executor->flow = flow;
	executor->target =
		executor->path.position + number_of(word, signed_field(word, 0, width)) * 2;
}

static void apply_i8(struct executor *executor, uint32_t word)
{
	switch (field(word, 8, 3)) {
	case BTEQZ:
	case BTNEZ:
		branch(executor, FLOW_BRANCH, word, 8);
		break;
	case SW_RA:
		symbolic_transfer(executor, false, RA, SP, number_of(word, (word & 0xff) * 4));
		break;
	case ADJUST_SP:
		symbolic_add(executor, SP, SP, number_of(word, signed_field(word, 0, 8) * 8));
		break;
	case SAVE_RESTORE:
		save_or_restore(executor, word);
		break;
	case MOVE_TO_ANY:
		symbolic_add(executor, (word & 0x18) | field(word, 5, 3), register_at(word, 0), 0);
		break;
	case MOVE_FROM_ANY:
		symbolic_add(executor, register_at(word, 5), symbolic_source(word, 0), 0);
		break;
	default:
		executor->flow = FLOW_STOP;
	}
}

/* By their lowest five bits, these change the first register, the second, T8, or only hi and lo. */
static void apply_rr(struct executor *executor, uint32_t word)
{
	uint32_t function = word & 31;

	if (field(0x7f800, function, 1))
		symbolic_forget(executor, register_at(word, 8));
	else if (field(0xd0, function, 1))
		symbolic_forget(executor, register_at(word, 5));
	else if (field(0x40c, function, 1))
		symbolic_forget(executor, T8);
	/* A division's check branches over its trap, so what follows has the same frame. */
	else if (function >> 2 != 6 && word != BREAK_DIVISION)
		executor->flow = FLOW_STOP;
}

/* START is the position that the instruction takes for the pc. */
static void apply(struct executor *executor, uint32_t word, uint32_t start)
{
	uint32_t opcode = opcode_of(word), x = register_at(word, 8), y = register_at(word, 5);
	uint32_t words = number_of(word, (word & 0xff) * 4);

	switch (opcode) {
	case ADDIU_SP:
		symbolic_add(executor, x, SP, words);
		break;
	case B:
		branch(executor, FLOW_JUMP, word, 11);
		break;
	case BEQZ:
	case BNEZ:
		branch(executor, FLOW_BRANCH, word, 8);
		break;
	case ADDIU_3:
		symbolic_add(executor, y, x,
			     word >> 16 ? signed_field(word, 16, 4) << 11 |
						  field(word, 20, 7) << 4 | (word & 15)
					: signed_field(word, 0, 4));
		break;
	case ADDIU:
		symbolic_add(executor, x, x, number_of(word, signed_field(word, 0, 8)));
		break;
	case I8:
		apply_i8(executor, word);
		break;
	case LI:
		symbolic_set(executor, x, number_of(word, word & 0xff) & 0xffff);
		break;
	case LW_PC:
		executor->data = (struct inline_data){ pc_relative(word, start), 4, 0 };
		symbolic_set(executor, x, code_at(executor->code, pc_relative(word, start), 4));
		break;
	case LW_SP:
	case SW_SP:
		symbolic_transfer(executor, opcode == LW_SP, x, SP, words);
		break;
	case LW:
	case SW:
		symbolic_transfer(executor, opcode == LW, y, x, number_of(word, (word & 31) * 4));
		break;
	case RRR:
		symbolic_sum(executor, register_at(word, 2), x, y, word & 2);
		break;
	case RR:
		apply_rr(executor, word);
		break;
	case ADDIU_PC:
	case SHIFT:
		symbolic_forget(executor, x);
		break;
	case LB:
	case LH:
	case LBU:
	case LHU:
		symbolic_forget(executor, y);
		break;
	case SLTI:
	case SLTIU:
	case CMPI:
		symbolic_forget(executor, T8);
		break;
	case SB:
	case SH:
		break;
	default:
		executor->flow = FLOW_STOP;
	}
}

/*
 * The first case of the switch whose jump is at POSITION, or 0. Entries count from the table:
 * la TABLE; addu; lh or lw; addu; jr
 */
static uint32_t first_case(struct executor *executor, uint32_t position)
{
	const struct code *code = executor->code;
	uint32_t load = opcode_of(half_at(code, position - 4)), at = position - 8;
	uint32_t word = word_ending_at(code, &at), table = pc_relative(word, at);

	if (opcode_of(word) != ADDIU_PC || opcode_of(half_at(code, position - 2)) != RRR ||
	    (load != LH && load != LW))
		return 0;
	executor->data = (struct inline_data){ table, load == LH ? 2 : 4, 1 };
	return (table + (load == LH ? signed_field(half_at(code, table), 0, 16)
				    : code_at(code, table, 4))) &
	       ~1U;
}

/*
 * Where a jump at POSITION leads that stands for a branch out of range, or 0. Position-independent
 * code adds the low half of the address to a page from the GOT, which we cannot see: that is taken
 * to be the nearest one, if no other function begins on the way.
 */
static uint32_t far_target(const struct code *code, uint32_t position)
{
	uint32_t at = position - 2, word = word_ending_at(code, &at), target;

	if (opcode_of(word) == LW_PC)
		return (code_at(code, pc_relative(word, at), 4) & ~1U) - (uint32_t)code->start;
	if (!(word >> 16) || opcode_of(word) != ADDIU)
		return 0;
	target = position +
		 signed_field((number_of(word, 0) & ~1U) - (uint32_t)code->start - position, 0, 16);
	for (at = MIN(position, target); at < MAX(position, target) && at < code->bytes.size;
	     at += 2)
		if ((half_at(code, at) & 0xffc0) == SAVE_RA && builds_frame(code, at))
			return 0;
	return target;
}

static bool raises_sp(uint32_t word)
{
	return field(word, 8, 8) == (I8 << 3 | ADJUST_SP) || (word & 0xfff8) == 0x65b8;
}

/* SLOT is the instruction in the delay slot of the jump at START. */
static void jump_through(struct executor *executor, uint32_t half, uint32_t start, uint32_t slot)
{
	uint32_t through = register_at(half, 8);

	executor->flow = FLOW_RETURN;
	/* A stub passes the link register on, and has the address in t9 too. */
	if ((half & THROUGH_RA) || slot == (0x6538 | field(half, 8, 3)))
		return;
	/* Without restore, nothing can load ra, so an epilogue takes a3. */
	if (through == A3 && (raises_sp(slot) || raises_sp(half_at(executor->code, start - 2)))) {
		executor->through = A3;
		return;
	}
	executor->flow = FLOW_TABLE;
	/* A far branch borrows a register, and keeps its value in $at meanwhile. */
	executor->target = slot == (0x6701 | field(half, 8, 3) << 5)
				   ? far_target(executor->code, start)
				   : first_case(executor, start);
}

/* A jump and its delay slot make one step. No task is ever stopped between the two. */
static void decode(struct executor *executor)
{
	uint32_t start = executor->path.position, word = symbolic_fetch(executor, 2), slot;

	executor->is_padding = word == NOP;
	if (opcode_of(word) == EXTEND) {
		apply(executor, word << 16 | symbolic_fetch(executor, 2), start);
	} else if (opcode_of(word) == JAL) {
		symbolic_fetch(executor, 2);
		apply(executor, symbolic_fetch(executor, 2), start);
		executor->flow = FLOW_CALL;
	} else if ((word & 0xf81f) == JUMP) {
		slot = word & COMPACT ? NOP : symbolic_fetch(executor, 2);
		apply(executor, slot, start);
		if (word & LINK)
			executor->flow = FLOW_CALL;
		else
			jump_through(executor, word, start, slot);
	} else if (word) {
		apply(executor, word, start);
	} else { /* padding */
		executor->flow = FLOW_STOP;
	}
}

const struct instruction_set mips16_instructions = { decode, is_data, 0xc0ff0000, SP,  S1,
						     RA,     2,	      8,	  true };

bool mips16_call_ends_at(const struct code *code, uint32_t position)
{
	return ((half_at(code, position - 2) & 0xf8ff) == (JUMP | LINK | COMPACT) &&
		!is_second_half(code, position - 2)) ||
	       ((half_at(code, position - 4) & 0xf8ff) == (JUMP | LINK) &&
		!is_second_half(code, position - 4)) ||
	       (opcode_of(half_at(code, position - 6)) == JAL &&
		!is_second_half(code, position - 6));
}
