#include "dwarf/evaluate.h"

enum operation {
	DEREF = 0x06,
	CONST_1U = 0x08,
	CONST_8S = 0x0f,
	CONST_U,
	CONST_S,
	DUP,
	DROP,
	OVER,
	PICK,
	SWAP,
	AND = 0x1a,
	MINUS = 0x1c,
	MUL = 0x1e,
	NEG,
	NOT,
	OR,
	PLUS,
	PLUS_CONST,
	SHL,
	SHR,
	XOR = 0x27,
	BRANCH,
	EQ,
	GE,
	GT,
	LE,
	LT,
	NE,
	SKIP,
	LITERAL_0,
	LITERAL_31 = 0x4f,
	REG_0,
	REG_31 = 0x6f,
	BREG_0 = 0x70,
	BREG_31 = 0x8f,
	BREG_X = 0x92,
	NOP = 0x96
};

enum {
	DEPTH_LIMIT = 16,
	OPERATION_LIMIT = 256
};

struct evaluation {
	struct reader in; /* fails on any fault */
	uint64_t stack[DEPTH_LIMIT];
	uint32_t depth;
};

static uint64_t peek(struct evaluation *run, uint32_t below)
{
	if (below < run->depth)
		return run->stack[run->depth - 1 - below];
	reader_fail(&run->in);
	return 0;
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t value = peek(run, 0);

	run->depth -= run->depth != 0;
	return value;
}

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == DEPTH_LIMIT)
		reader_fail(&run->in);
	else
		run->stack[run->depth++] = run->in.address_size == 4 ? (uint32_t)value : value;
}

static uint64_t combine(struct evaluation *run, uint32_t operation)
{
	uint64_t b = pop(run), a = pop(run);
	uint32_t bits = 8U * run->in.address_size;
	int order = COMPARE(sign_extend(a, bits), sign_extend(b, bits));
	/* For each comparison, a bit for each of less, equal and greater. */
	static const uint8_t outcomes[] = { 2, 6, 4, 3, 1, 5 };

	switch (operation) {
	case SWAP:
		push(run, b);
		return a;
	case AND:
		return a & b;
	case MINUS:
		return a - b;
	case MUL:
		return a * b;
	case OR:
		return a | b;
	case PLUS:
		return a + b;
	case SHL:
		return b < 64 ? a << b : 0;
	case SHR:
		return b < 64 ? a >> b : 0;
	case XOR:
		return a ^ b;
	default:
		if (operation >= EQ && operation <= NE)
			return outcomes[operation - EQ] >> (order + 1) & 1;
		reader_fail(&run->in);
		return 0;
	}
}

static uint64_t compute(struct evaluation *run, uint32_t operation, const struct machine *machine)
{
	struct reader *in = &run->in;
	uint64_t value = 0;

	if (operation >= LITERAL_0 && operation <= LITERAL_31)
		return operation - LITERAL_0;
	if (operation >= CONST_1U && operation <= CONST_8S) {
		uint32_t size = 1U << (operation - CONST_1U) / 2;

		value = read_sized(in, size);
		return operation & 1 ? (uint64_t)sign_extend(value, 8 * size) : value;
	}
	/* Meant for locations, but gcc gives the stack pointer of a MIPS16 stub so. */
	if (operation >= REG_0 && operation <= REG_31) {
		if (!machine->read_register(machine->context, operation - REG_0, &value))
			reader_fail(in);
		return value;
	}
	if ((operation >= BREG_0 && operation <= BREG_31) || operation == BREG_X) {
		if (!machine->read_register(
			    machine->context,
			    operation == BREG_X ? read_uleb(in) : operation - BREG_0, &value))
			reader_fail(in);
		return value + (uint64_t)read_sleb(in);
	}
	switch (operation) {
	case DEREF:
		if (!machine->read_memory(machine->context, pop(run), &value))
			reader_fail(in);
		return value;
	case CONST_U:
		return read_uleb(in);
	case CONST_S:
		return (uint64_t)read_sleb(in);
	case DUP:
	case OVER:
	case PICK:
		return peek(run, operation == PICK ? read_u8(in) : operation == OVER);
	case NEG:
	case NOT:
		return ~pop(run) + (operation == NEG);
	case PLUS_CONST:
		value = pop(run);
		return value + read_uleb(in);
	default:
		return combine(run, operation);
	}
}

bool dwarf_evaluate(struct reader code, const struct machine *machine, uint64_t *value)
{
	struct evaluation run = { code, { *value }, 1 };

	for (uint32_t done = 0; reader_left(&run.in); done++) {
		uint32_t operation = read_u8(&run.in);

		if (done == OPERATION_LIMIT)
			return false;
		if (operation == SKIP || operation == BRANCH) {
			int16_t distance = (int16_t)read_u16(&run.in);

			if (operation == SKIP || pop(&run))
				reader_seek(&run.in, run.in.position + (uint64_t)distance);
		} else if (operation == DROP) {
			pop(&run);
		} else if (operation != NOP) {
			push(&run, compute(&run, operation, machine));
		}
	}
	*value = pop(&run);
	return reader_ok(&run.in);
}
