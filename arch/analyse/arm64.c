/* Decodes AArch64 instructions for arch/analyse/symbolic.h. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/symbolic.h"

enum {
	FP = 29,
	LR,
	SP
};

/* In most places, number 31 is not the stack pointer but zero. */
static uint32_t general(uint32_t number)
{
	return number == SP ? SYMBOLIC_SCRATCH : number;
}

/* MODE is 1 to change the base afterwards, and 3 to do so first. */
static void transfer(struct executor *executor, uint32_t word, bool is_whole, uint32_t second,
		     uint32_t offset, uint32_t mode)
{
	uint32_t base = field(word, 5, 5), at = mode == 1 ? 0 : offset;
	bool is_load = field(word, 22, 1);

	if (!field(word, 26, 1) && (is_whole || is_load)) {
		symbolic_transfer(executor, is_load, general(word & 31),
				  is_whole ? base : SYMBOLIC_UNKNOWN, at);
		symbolic_transfer(executor, is_load, general(second),
				  is_whole ? base : SYMBOLIC_UNKNOWN, at + 8);
	}
	if (mode & 1)
		symbolic_add(executor, base, base, offset);
}

static void apply(struct executor *executor, uint32_t word)
{
	uint32_t to = word & 31, from = field(word, 5, 5), other = field(word, 16, 5);
	uint32_t size = word >> 30, half = field(word, 5, 16) << (field(word, 21, 1) * 16);

	if ((word & 0xbf800000) == 0x91000000) {
		uint32_t number = field(word, 10, 12) << (field(word, 22, 1) * 12);

		symbolic_add(executor, to, from, size & 1 ? -number : number);
	} else if ((word & 0xbfe0fc00) == 0x8b206000) {
		symbolic_sum(executor, to, from, other, size & 1);
	} else if (word >> 24 == 0x8b) { /* any other add */
		executor->path.values[general(to)] = (struct value){ .base = SYMBOLIC_SUM };
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && other != SP) {
		symbolic_add(executor, general(to), other, 0);
	} else if ((word & 0x5fc00000) == 0x52800000) { /* movz, and movk after it */
		symbolic_add(executor, general(to), field(word, 29, 1) ? to : SYMBOLIC_ZERO, half);
	} else if ((word & 0x3a000000) == 0x28000000) {
		transfer(executor, word, size == 2, field(word, 10, 5),
			 signed_field(word, 15, 7) << (2 + (field(word, 26, 1) ? size : size / 2)),
			 field(word, 23, 2));
	} else if ((word & 0x3b000000) == 0x39000000) {
		transfer(executor, word, size == 3 && !field(word, 23, 1), SP,
			 field(word, 10, 12) * 8, 0);
	} else if ((word & 0x3b000000) == 0x38000000) {
		transfer(executor, word, size == 3 && !field(word, 21, 1), SP,
			 signed_field(word, 12, 9), field(word, 21, 1) ? 0 : field(word, 10, 2));
	} else if ((word & 0xff800000) == 0x92000000 || (word & 0xffe0f800) == 0x04205000) {
		symbolic_forget(executor,
				to); /* and, addvl: these too can change the stack pointer */
	} else if (field(word, 26, 3) == 4 || field(word, 25, 3) == 5) {
		if (field(word, 21, 8) != 0xd2) /* ccmp has flags there */
			symbolic_forget(executor, general(to));
	}
}

static bool is_call(uint32_t word)
{
	return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

static void decode(struct executor *executor)
{
	uint32_t here = executor->path.position, word = symbolic_fetch(executor, 4),
		 from = field(word, 5, 5);

	executor->is_padding = word == 0xd503201f;
	if (is_call(word)) {
		executor->flow = FLOW_CALL;
	} else if (word >> 26 == 5) {
		executor->flow = FLOW_JUMP;
		executor->target = here + signed_field(word, 0, 26) * 4;
	} else if (word >> 24 == 0x54 || field(word, 25, 6) == 0x1a) {
		executor->flow = FLOW_BRANCH;
		executor->target = here + signed_field(word, 5, 19) * 4;
	} else if (field(word, 25, 6) == 0x1b) {
		executor->flow = FLOW_BRANCH;
		executor->target = here + signed_field(word, 5, 14) * 4;
	} else if (word >> 16 == 0xd65f) {
		executor->flow = FLOW_RETURN;
		executor->through = from == SP ? LR : from;
	} else if (word >> 16 == 0xd61f) {
		/* Stubs and tail calls use x16 and x17. */
		executor->flow = from >> 1 == 8 ? FLOW_RETURN : FLOW_INDIRECT;
		executor->through = from >> 1 == 8 ? LR : from;
		executor->target = here + 4;
	} else if (word >> 16 == 0 || word >> 21 == 0x6a1) { /* udf, brk */
		executor->flow = FLOW_STOP;
	} else {
		apply(executor, word);
	}
}

static const struct instruction_set set = { decode, NULL, 0x7ff80000, SP, FP, LR, 4, 16, false };

const struct instruction_set *arm64_set_at(const struct code *code, uint32_t position)
{
	(void)code;
	(void)position;
	return &set;
}

bool arm64_analyse(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse_code(&set, code, point, rule);
}

bool arm64_follows_call(const struct code *code, uint64_t address)
{
	return address % 4 == 0 && is_call(code_at(code, (uint32_t)(address - code->start) - 4, 4));
}
