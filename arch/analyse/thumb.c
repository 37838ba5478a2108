/* Decodes Thumb instructions for arch/analyse/symbolic.h. */
#include "arch/analyse/arm.h"

enum {
	LITERAL_REACH = 4096
};

/* Whether a load just before POSITION takes the word there, or after some padding, as data. */
static bool is_literal(const struct code *code, uint32_t position)
{
	uint32_t aligned = ALIGN_UP(position, 4), top = code_at(code, aligned, 4) >> 24;
	uint32_t padding = code_at(code, position, 2);

	if (position % 4 && padding != 0xbf00 && padding != 0x46c0) /* the two forms of nop */
		return false;
	/* Addresses and offsets look like this, and few instructions do. */
	if (top != 0 && top != 0xff)
		return false;
	for (uint32_t at = position - 4; position - at < LITERAL_REACH; at -= 2) {
		uint32_t half = code_at(code, at, 2), distance = aligned - ((at + 4) & ~3U);

		if (half == 0xf8df ? (code_at(code, at + 2, 2) & 0xfff) == distance
				   : (half & 0xf8ff) == 0x4800 + distance / 4)
			return true;
	}
	return false;
}

/* Or the second half of an instruction: it comes after an odd number that could be first halves. */
static bool is_thumb_data(const struct code *code, uint32_t position)
{
	uint32_t run = 0;

	while (run < 16 && code_at(code, position - 2 - 2 * run, 2) - 0xe800 < 0xff00 - 0xe800)
		run++;
	return run % 2 || is_literal(code, position);
}

static void decode_thumb_branch(struct executor *executor, uint32_t word)
{
	uint32_t sign = signed_field(word, 26, 1), first = field(word, 13, 1),
		 second = field(word, 11, 1);

	executor->target = executor->path.position + (word & 0x7ff) * 2;
	if (word & 0x4000) {
		executor->flow = FLOW_CALL;
	} else if (word & 0x1000) {
		executor->flow = FLOW_JUMP;
		executor->target += ((first << 23 | second << 22 | field(word, 16, 10) << 12) ^
				     (sign ? 0xff000000 : 0xc00000));
	} else if (field(word, 23, 3) != 7) {
		executor->flow = FLOW_BRANCH;
		executor->target +=
			sign << 20 | second << 19 | first << 18 | field(word, 16, 6) << 12;
	}
}

static void decode_thumb_arithmetic(struct executor *executor, uint32_t word)
{
	uint32_t number = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | (word & 0xff);
	uint32_t opcode = field(word, 21, 4), to = field(word, 8, 4), from = field(word, 16, 4);
	enum operation operation = opcode == 8		       ? ADD
				   : opcode == 13	       ? SUBTRACT
				   : opcode == 2 && from == PC ? MOVE
							       : OTHER;

	if (!field(word, 28, 1)) {
		symbolic_add(executor, SYMBOLIC_SCRATCH,
			     word & 0x70f0 ? SYMBOLIC_UNKNOWN : word & 15, 0);
	} else if (field(word, 25, 1)) { /* addw, subw, movw */
		operation = opcode == 0 ? ADD : opcode == 5 ? SUBTRACT : opcode == 2 ? MOVE : OTHER;
		symbolic_set(executor, SYMBOLIC_SCRATCH,
			     number | (operation == MOVE ? from << 12 : 0));
	} else {
		symbolic_set(executor, SYMBOLIC_SCRATCH,
			     number < 0x400 ? number
					    : rotate_right(0x80 | (number & 0x7f), number >> 7));
	}
	arm_operate(executor, operation, to, from);
}

static void decode_long_thumb(struct executor *executor, uint32_t word)
{
	uint32_t kind = field(word, 25, 4), next = executor->path.position,
		 data = field(word, 12, 4);

	executor->is_padding = word == 0xf3af8000;
	if ((word & 0xffffffe0) == 0xe8dff000) { /* tbb, tbh */
		executor->data = (struct inline_data){ next, word & 0x10 ? 2 : 1, 2 };
		executor->flow = FLOW_TABLE;
		executor->target = next + 2 * (code_at(executor->code, next, 2) &
					       (word & 0x10 ? 0xffff : 0xff));
	} else if (kind == 4 && !field(word, 22, 1)) {
		arm_transfer_list(executor, word);
	} else if (kind == 4) {
		if (word & (BEFORE | WRITE_BACK))
			arm_transfer_indexed(executor, word, field(word, 8, 4), (word & 0xff) * 4);
	} else if (kind >> 2 == 2 && (word & 0x8000)) {
		decode_thumb_branch(executor, word);
	} else if (kind == 5 || kind >> 2 == 2) {
		decode_thumb_arithmetic(executor, word);
	} else if (kind == 6) {
		arm_decode_coprocessor(executor, word);
	} else if (kind == 13) {
		symbolic_forget(executor, field(word, 8, 4));
	} else if (word >> 16 == 0xf8df && data != PC) {
		arm_load_literal(executor, data, (next & ~3U) + (word & 0xfff));
	} else if (word >> 21 == 0x7c6) {
		arm_transfer(executor, word, data, word & 0xfff);
	} else if (word >> 21 == 0x7c2 && (word & 0x800)) {
		arm_transfer_indexed(
			executor, (word & 0x1ff000) | (word & 0x600) << 14 | (word & 0x100) << 13,
			SYMBOLIC_SCRATCH, word & 0xff);
	} else if (kind == 12 && (word & LOAD)) {
		symbolic_forget(executor, data);
		if (data == PC && field(word, 22, 1))
			executor->flow = FLOW_TABLE;
	}
}

/* The table follows the jump, and its entries count from its start. */
static void follow_table_of_words(struct executor *executor)
{
	uint32_t table = ALIGN_UP(executor->path.position, 4),
		 entry = code_at(executor->code, table, 4);

	executor->flow = FLOW_TABLE;
	executor->data = (struct inline_data){ table, entry & 1 ? 4 : 0, entry & 1 };
	executor->target = entry & 1 ? table + entry - 1 : 0;
}

/* add, mov, bx and blx, which reach all registers. */
static void decode_thumb_high(struct executor *executor, uint32_t half)
{
	uint32_t opcode = field(half, 8, 2), from = field(half, 3, 4);
	uint32_t to = field(half, 7, 1) << 3 | (half & 7);

	if (opcode == 1)
		return;
	if (opcode == 3 && to > 7)
		executor->flow = FLOW_CALL;
	else if (opcode == 3 && from == PC) /* into a stub in ARM code */
		executor->flow = FLOW_RETURN;
	else if (opcode == 3 && executor->path.values[from].base == SYMBOLIC_SUM)
		follow_table_of_words(executor);
	else if (opcode == 3 || (to == PC && from == LR))
		arm_jump_through(executor, from);
	else if (to == PC)
		executor->flow = FLOW_TABLE;
	else
		symbolic_sum(executor, to, opcode ? SYMBOLIC_ZERO : to,
			     from == PC ? SYMBOLIC_UNKNOWN : from, false);
}

static void decode_thumb_other(struct executor *executor, uint32_t half)
{
	if (half >> 8 == 0xb0) {
		symbolic_add(executor, SP, SP, (half & 0x7f) * (half & 0x80 ? -4U : 4));
	} else if (half >> 9 == 0xb4 >> 1) {
		arm_transfer_list(executor, BEFORE | WRITE_BACK | SP << 16 | (half & 0x100) << 6 |
						    (half & 0xff));
	} else if (half >> 9 == 0xbc >> 1) {
		arm_transfer_list(executor, LOAD | UP | WRITE_BACK | SP << 16 |
						    (half & 0x100) << 7 | (half & 0xff));
	} else if ((half & 0x500) == 0x100) { /* cbz, cbnz */
		executor->flow = FLOW_BRANCH;
		executor->target = executor->path.position + 2 +
				   (field(half, 9, 1) << 6 | field(half, 3, 5) << 1);
	} else if (half >> 8 == 0xbf && (half & 15)) {
		executor->path.if_then = (uint8_t)half;
	}
}

static void decode_thumb(struct executor *executor)
{
	struct code_path *path = &executor->path;
	uint32_t half = symbolic_fetch(executor, 2), pc = path->position + 2, byte = half & 0xff;
	uint32_t low = half & 7, middle = field(half, 3, 3), high = field(half, 8, 3);

	executor->is_padding = half == 0xbf00 || half == 0x46c0;
	if (path->if_then) {
		executor->condition = MIN(path->if_then >> 4, ALWAYS);
		path->if_then = path->if_then & 7
					? (path->if_then & 0xe0) | (path->if_then << 1 & 0x1f)
					: 0;
	}
	switch (half >> 11) {
	case 0: /* lsls, with which Thumb-1 makes large numbers */
		if (!half)
			executor->flow = FLOW_STOP;
		else if (path->values[middle].base == SYMBOLIC_ZERO)
			symbolic_set(executor, low,
				     path->values[middle].offset << field(half, 6, 5));
		else
			symbolic_add(executor, low, half >> 6 ? SYMBOLIC_UNKNOWN : middle, 0);
		break;
	case 3:
		symbolic_add(executor, low, half & 0x400 ? middle : SYMBOLIC_UNKNOWN,
			     half & 0x200 ? -field(half, 6, 3) : field(half, 6, 3));
		break;
	case 4:
	case 6:
	case 7:
		symbolic_add(executor, high, half & 0x1000 ? high : SYMBOLIC_ZERO,
			     half & 0x800 ? -byte : byte);
		break;
	case 8:
		if (half & 0x400)
			decode_thumb_high(executor, half);
		else if (high != 2)
			symbolic_forget(executor, low);
		break;
	case 9:
		arm_load_literal(executor, high, (pc & ~3U) + byte * 4);
		break;
	case 1:
	case 2:
	case 11:
	case 13:
		symbolic_forget(executor, low);
		break;
	case 19:
		symbolic_forget(executor, high);
		break;
	case 20: /* adr, as for ldrd */
		executor->data = (struct inline_data){ (pc & ~3U) + byte * 4, 8, 0 };
		break;
	case 21:
		symbolic_add(executor, high, SP, byte * 4);
		break;
	case 22:
	case 23:
		decode_thumb_other(executor, half);
		break;
	case 26:
	case 27:
		executor->flow = half >> 8 == 0xde   ? FLOW_STOP
				 : half >> 8 == 0xdf ? FLOW_NEXT
						     : FLOW_BRANCH;
		executor->target = pc + signed_field(half, 0, 8) * 2;
		break;
	case 28:
		executor->flow = FLOW_JUMP;
		executor->target = pc + signed_field(half, 0, 11) * 2;
		break;
	case 29:
	case 30:
	case 31:
		if (half >= 0xfff0)
			executor->flow = FLOW_STOP;
		else
			decode_long_thumb(executor, half << 16 | symbolic_fetch(executor, 2));
		break;
	default:
		break;
	}
}

const struct instruction_set thumb_instructions = {
	decode_thumb, is_thumb_data, 0x4ff0, SP, 7, LR, 2, 4, false
};
