/* Decodes ARM and Thumb instructions for arch/trace.h. */
#include "arch/analyse.h"
#include "arch/trace.h"

enum {
	SP = 13,
	LR,
	PC,
	LITERAL_REACH = 4096,
	NEIGHBOURS = 24,
	MOV_LR_PC = 0x01a0e00f,
};

/* Bits that loads and stores have in the same place in ARM and in long Thumb instructions. */
enum {
	LOAD = 1 << 20,
	WRITE_BACK = 1 << 21,
	UP = 1 << 23,
	BEFORE = 1 << 24,
};

static uint32_t rotate_right(uint32_t value, uint32_t count)
{
	return value >> count | value << (-count & 31);
}

static void jump_through(struct trace *trace, uint32_t number)
{
	trace->flow = number == LR ? FLOW_RETURN : FLOW_INDIRECT;
	trace->through = number;
}

static void transfer(struct trace *trace, uint32_t word, uint32_t data, uint32_t offset)
{
	uint32_t base = field(word, 16, 4);

	trace_transfer(trace, word & LOAD, data, base, offset);
	/* If it is not from the stack, this is a stub that passes the link register on. */
	if (data == PC && (word & LOAD)) {
		trace->flow = FLOW_RETURN;
		trace->through = base == SP || base == 11 ? PC : LR;
	}
}

static void transfer_list(struct trace *trace, uint32_t word)
{
	uint32_t base = field(word, 16, 4), size = 0, offset;

	for (uint32_t i = 0; i <= PC; i++)
		size += field(word, i, 1) * 4;
	offset = (word & UP ? 0 : -size) + (!(word & UP) == !(word & BEFORE) ? 4 : 0);
	for (uint32_t i = 0; i <= PC; i++)
		if (field(word, i, 1)) {
			transfer(trace, word, i, offset);
			offset += 4;
		}
	if (word & WRITE_BACK)
		trace_add(trace, base, base, word & UP ? size : -size);
}

/* Moves the register in bits 12 to 15 and SECOND, either of which may be left out. */
static void transfer_indexed(struct trace *trace, uint32_t word, uint32_t second, uint32_t offset)
{
	uint32_t base = field(word, 16, 4);

	if (!(word & UP))
		offset = -offset;
	transfer(trace, word, field(word, 12, 4), word & BEFORE ? offset : 0);
	transfer(trace, word, second, (word & BEFORE ? offset : 0) + 4);
	if ((word & WRITE_BACK) || !(word & BEFORE))
		trace_add(trace, base, base, offset);
}

/* vpush and vpop. */
static void decode_coprocessor(struct trace *trace, uint32_t word)
{
	if ((word & 0x0e2f0000) == 0x0c2d0000)
		trace_add(trace, SP, SP, (word & UP ? 4 : -4U) * field(word, 0, 8));
}

static void load_literal(struct trace *trace, uint32_t to, uint32_t position)
{
	trace_set(trace, to, code_at(trace->code, position, 4));
}

enum operation {
	OTHER,
	ADD,
	SUBTRACT,
	MOVE
};

/* The second operand is in the scratch register. */
static void operate(struct trace *trace, enum operation operation, uint32_t to, uint32_t from)
{
	trace_sum(trace, to,
		  operation == MOVE		     ? TRACE_ZERO
		  : operation == OTHER || from == PC ? TRACE_UNKNOWN
						     : from,
		  TRACE_SCRATCH, operation == SUBTRACT);
}

static void decode_arm_arithmetic(struct trace *trace, uint32_t word)
{
	uint32_t opcode = field(word, 21, 4), to = field(word, 12, 4), from = field(word, 16, 4);

	if (field(word, 25, 1))
		trace_set(trace, TRACE_SCRATCH, rotate_right(word & 0xff, field(word, 8, 4) * 2));
	else
		trace_add(trace, TRACE_SCRATCH, word & 0xff0 ? TRACE_UNKNOWN : word & 15, 0);
	if (opcode >> 2 == 2) /* comparisons */
		return;
	operate(trace,
		opcode == 4    ? ADD
		: opcode == 2  ? SUBTRACT
		: opcode == 13 ? MOVE
			       : OTHER,
		to, from);
	if (to == PC && from == PC) {
		trace->flow = FLOW_TABLE;
		trace->target = trace->path.position + 4;
	} else if (to == PC) {
		jump_through(trace, opcode == 13 ? word & 15 : PC);
	}
}

static bool is_arm_call(uint32_t word)
{
	return word >> 28 == 15 ? field(word, 25, 3) == 5
				: field(word, 24, 4) == 11 || (word & 0x0ffffff0) == 0x012fff30;
}

static void decode_arm(struct trace *trace)
{
	uint32_t word = trace_fetch(trace, 4), next = trace->path.position;
	uint32_t kind = field(word, 25, 3), to = field(word, 12, 4);

	trace->condition = MIN(word >> 28, ALWAYS);
	if (is_arm_call(word)) {
		/* A call spoils the flags, so a condition after it is data. */
		bool is_last = word >> 28 >= ALWAYS && code_at(trace->code, next, 4) >> 28 < ALWAYS;

		trace->flow = is_last || code_at(trace->code, next, 4) >> 24 == 0xff
				      ? FLOW_LAST_CALL
				      : FLOW_CALL;
	} else if (word >> 24 == 0xff || !word || (word & 0xfff000f0) == 0xe7f000f0) {
		trace->condition = ALWAYS;
		trace->flow = FLOW_STOP;
	} else if (word >> 28 == 15) {
		return;
	} else if (kind == 5) {
		trace->flow = FLOW_JUMP;
		trace->target = next + 4 + signed_field(word, 0, 24) * 4;
	} else if (kind == 4) {
		transfer_list(trace, word);
	} else if (kind > 5) {
		decode_coprocessor(trace, word);
	} else if ((word & 0x0ffffff0) == 0x012fff10) {
		jump_through(trace, word & 15);
	} else if ((word & 0x0fff0000) == 0x059f0000 && to != PC) {
		load_literal(trace, to, next + 4 + (word & 0xfff));
	} else if (kind == 2) {
		transfer_indexed(trace, word, TRACE_SCRATCH, word & 0xfff);
	} else if (kind == 3) {
		if ((word & (LOAD | 0x10)) && to != PC)
			trace_forget(trace, to);
		else if ((word & (LOAD | 0x10)) == LOAD)
			trace->flow = FLOW_TABLE;
	} else if ((word & 0x0e5010d0) == 0x004000d0) { /* ldrd, strd */
		transfer_indexed(trace, word | (word & 0x20 ? 0 : LOAD), to + 1,
				 field(word, 8, 4) << 4 | (word & 15));
	} else if ((word & 0x0e000090) == 0x90) { /* multiplications, and transfers of halves */
		if (!(word & 0x60) || (word & LOAD))
			trace_forget(trace, word & 0x60 ? to : field(word, 16, 4));
	} else if ((word & 0x0ff00000) == 0x03000000) {
		trace_set(trace, to, field(word, 16, 4) << 12 | (word & 0xfff));
	} else {
		decode_arm_arithmetic(trace, word);
	}
}

/* Whether a load just before POSITION takes the word there, or after some padding, as data. */
static bool is_literal(const struct code *code, uint32_t position)
{
	uint32_t aligned = ALIGN_UP(position, 4), top = code_at(code, aligned, 4) >> 24;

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

static void thumb_call(struct trace *trace)
{
	trace->flow = is_literal(trace->code, trace->path.position) ? FLOW_LAST_CALL : FLOW_CALL;
}

static void decode_thumb_branch(struct trace *trace, uint32_t word)
{
	uint32_t sign = signed_field(word, 26, 1), first = field(word, 13, 1),
		 second = field(word, 11, 1);

	trace->target = trace->path.position + (word & 0x7ff) * 2;
	if (word & 0x4000) {
		thumb_call(trace);
	} else if (word & 0x1000) {
		trace->flow = FLOW_JUMP;
		trace->target += ((first << 23 | second << 22 | field(word, 16, 10) << 12) ^
				  (sign ? 0xff000000 : 0xc00000));
	} else if (field(word, 23, 3) != 7) {
		trace->flow = FLOW_BRANCH;
		trace->target += sign << 20 | second << 19 | first << 18 | field(word, 16, 6) << 12;
	}
}

static void decode_thumb_arithmetic(struct trace *trace, uint32_t word)
{
	uint32_t number = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | (word & 0xff);
	uint32_t opcode = field(word, 21, 4), to = field(word, 8, 4), from = field(word, 16, 4);
	enum operation operation = opcode == 8		       ? ADD
				   : opcode == 13	       ? SUBTRACT
				   : opcode == 2 && from == PC ? MOVE
							       : OTHER;

	if (!field(word, 28, 1)) {
		trace_add(trace, TRACE_SCRATCH, word & 0x70f0 ? TRACE_UNKNOWN : word & 15, 0);
	} else if (field(word, 25, 1)) { /* addw, subw, movw */
		operation = opcode == 0 ? ADD : opcode == 5 ? SUBTRACT : opcode == 2 ? MOVE : OTHER;
		trace_set(trace, TRACE_SCRATCH, number | (operation == MOVE ? from << 12 : 0));
	} else {
		trace_set(trace, TRACE_SCRATCH,
			  number < 0x400 ? number
					 : rotate_right(0x80 | (number & 0x7f), number >> 7));
	}
	operate(trace, operation, to, from);
}

static void decode_long_thumb(struct trace *trace, uint32_t word)
{
	uint32_t kind = field(word, 25, 4), next = trace->path.position, data = field(word, 12, 4);

	if ((word & 0xffffffe0) == 0xe8dff000) { /* tbb, tbh */
		trace->flow = FLOW_TABLE;
		trace->target =
			next + 2 * (code_at(trace->code, next, 2) & (word & 0x10 ? 0xffff : 0xff));
	} else if (kind == 4 && !field(word, 22, 1)) {
		transfer_list(trace, word);
	} else if (kind == 4) {
		if (word & (BEFORE | WRITE_BACK))
			transfer_indexed(trace, word, field(word, 8, 4), (word & 0xff) * 4);
	} else if (kind >> 2 == 2 && (word & 0x8000)) {
		decode_thumb_branch(trace, word);
	} else if (kind == 5 || kind >> 2 == 2) {
		decode_thumb_arithmetic(trace, word);
	} else if (kind == 6) {
		decode_coprocessor(trace, word);
	} else if (kind == 13) {
		trace_forget(trace, field(word, 8, 4));
	} else if (word >> 16 == 0xf8df && data != PC) {
		load_literal(trace, data, (next & ~3U) + (word & 0xfff));
	} else if (word >> 21 == 0x7c6) {
		transfer(trace, word, data, word & 0xfff);
	} else if (word >> 21 == 0x7c2 && (word & 0x800)) {
		transfer_indexed(trace,
				 (word & 0x1ff000) | (word & 0x600) << 14 | (word & 0x100) << 13,
				 TRACE_SCRATCH, word & 0xff);
	} else if (kind == 12 && (word & LOAD)) {
		trace_forget(trace, data);
		if (data == PC && field(word, 22, 1))
			trace->flow = FLOW_TABLE;
	}
}

/* add, mov, bx and blx, which reach all registers. */
static void decode_thumb_high(struct trace *trace, uint32_t half)
{
	uint32_t opcode = field(half, 8, 2), from = field(half, 3, 4);
	uint32_t to = field(half, 7, 1) << 3 | (half & 7);

	if (opcode == 1)
		return;
	if (opcode == 3 && to > 7)
		thumb_call(trace);
	else if (opcode == 3 && from == PC) /* into a stub in ARM code */
		trace->flow = FLOW_RETURN;
	else if (opcode == 3 || (to == PC && from == LR))
		jump_through(trace, from);
	else if (to == PC)
		trace->flow = FLOW_TABLE;
	else
		trace_sum(trace, to, opcode ? TRACE_ZERO : to, from == PC ? TRACE_UNKNOWN : from,
			  false);
}

static void decode_thumb_other(struct trace *trace, uint32_t half)
{
	if (half >> 8 == 0xb0) {
		trace_add(trace, SP, SP, (half & 0x7f) * (half & 0x80 ? -4U : 4));
	} else if (half >> 9 == 0xb4 >> 1) {
		transfer_list(trace,
			      BEFORE | WRITE_BACK | SP << 16 | (half & 0x100) << 6 | (half & 0xff));
	} else if (half >> 9 == 0xbc >> 1) {
		transfer_list(trace, LOAD | UP | WRITE_BACK | SP << 16 | (half & 0x100) << 7 |
					     (half & 0xff));
	} else if ((half & 0x500) == 0x100) { /* cbz, cbnz */
		trace->flow = FLOW_BRANCH;
		trace->target = trace->path.position + 2 +
				(field(half, 9, 1) << 6 | field(half, 3, 5) << 1);
	} else if (half >> 8 == 0xbf && (half & 15)) {
		trace->path.if_then = (uint8_t)half;
	}
}

static void decode_thumb(struct trace *trace)
{
	struct path *path = &trace->path;
	uint32_t half = trace_fetch(trace, 2), pc = path->position + 2, byte = half & 0xff;
	uint32_t low = half & 7, middle = field(half, 3, 3), high = field(half, 8, 3);

	if (path->if_then) {
		trace->condition = MIN(path->if_then >> 4, ALWAYS);
		path->if_then = path->if_then & 7
					? (path->if_then & 0xe0) | (path->if_then << 1 & 0x1f)
					: 0;
	}
	switch (half >> 11) {
	case 0: /* lsls, with which Thumb-1 makes large numbers */
		if (!half)
			trace->flow = FLOW_STOP;
		else if (path->values[middle].base == TRACE_ZERO)
			trace_set(trace, low, path->values[middle].offset << field(half, 6, 5));
		else
			trace_add(trace, low, half >> 6 ? TRACE_UNKNOWN : middle, 0);
		break;
	case 3:
		trace_add(trace, low, half & 0x400 ? middle : TRACE_UNKNOWN,
			  half & 0x200 ? -field(half, 6, 3) : field(half, 6, 3));
		break;
	case 4:
	case 6:
	case 7:
		trace_add(trace, high, half & 0x1000 ? high : TRACE_ZERO,
			  half & 0x800 ? -byte : byte);
		break;
	case 8:
		if (half & 0x400)
			decode_thumb_high(trace, half);
		else if (high != 2)
			trace_forget(trace, low);
		break;
	case 9:
		load_literal(trace, high, (pc & ~3U) + byte * 4);
		break;
	case 1:
	case 2:
	case 13:
		trace_forget(trace, low);
		break;
	case 19:
		trace_forget(trace, high);
		break;
	case 21:
		trace_add(trace, high, SP, byte * 4);
		break;
	case 22:
	case 23:
		decode_thumb_other(trace, half);
		break;
	case 26:
	case 27:
		trace->flow = half >> 8 == 0xde	  ? FLOW_STOP
			      : half >> 8 == 0xdf ? FLOW_NEXT
						  : FLOW_BRANCH;
		trace->target = pc + signed_field(half, 0, 8) * 2;
		break;
	case 28:
		trace->flow = FLOW_JUMP;
		trace->target = pc + signed_field(half, 0, 11) * 2;
		break;
	case 29:
	case 30:
	case 31:
		if (half >= 0xfff0)
			trace->flow = FLOW_STOP;
		else
			decode_long_thumb(trace, half << 16 | trace_fetch(trace, 2));
		break;
	default:
		break;
	}
}

/*
 * How much a word looks like ARM code rather than Thumb, by its top byte. Most ARM instructions
 * have no condition and are arithmetic, loads or stores; in Thumb, those bytes are far jumps.
 */
static int32_t arm_likeness(uint32_t top)
{
	bool is_common = 0x2e >> (top & 15) & 1;

	if (top >> 4 == ALWAYS)
		return is_common ? 10 : top == 0xe7 ? 0 : 1;
	return top == 0 || top == 0xff ? 0 : is_common || (top & 15) == 10 ? -1 : -4;
}

/* Near words count for more, as the two sets can lie side by side. */
static bool looks_like_arm(const struct code *code, uint32_t position)
{
	int32_t score = 0;

	for (int32_t i = -NEIGHBOURS; i <= NEIGHBOURS; i++)
		score += arm_likeness(code_at(code, position + (uint32_t)i * 4, 4) >> 24) *
			 (256 / (4 + (i < 0 ? -i : i)));
	return position % 4 == 0 && score > 0;
}

bool arm_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	static const struct instruction_set arm = { decode_arm, 0x4ff0, SP, 11, LR, 4 };
	static const struct instruction_set thumb = { decode_thumb, 0x4ff0, SP, 7, LR, 2 };
	bool is_arm =
		!(point.address & 1) &&
		(point.is_return || looks_like_arm(code, (uint32_t)(point.address - code->start)));

	point.address &= ~1ULL;
	return analyse_code(is_arm ? &arm : &thumb, code, point, rule);
}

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
