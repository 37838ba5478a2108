#include "arch/analyse/x86_execute.h"

enum {
	GROUP_ADD = 0,
	GROUP_SUBTRACT = 5,
	GROUP_COMPARE = 7,
	GROUP_PUSH = 6,
	SP_IN_CODE = 4
};

static void push(struct x86_executor *x86, uint32_t from)
{
	uint32_t sp = x86->set->set.sp;

	symbolic_add(&x86->executor, sp, sp, -x86->set->word);
	symbolic_transfer(&x86->executor, false, from, sp, 0);
}

static void pop(struct x86_executor *x86, uint32_t to)
{
	uint32_t sp = x86->set->set.sp;

	symbolic_transfer(&x86->executor, true, to, sp, 0);
	symbolic_add(&x86->executor, sp, sp, x86->set->word);
}

void x86_return(struct x86_executor *x86)
{
	pop(x86, x86->set->set.link);
}

static uint32_t number_of(const struct x86_executor *x86, uint8_t in_code)
{
	return in_code == X86_NONE ? SYMBOLIC_SCRATCH : x86->set->numbers[in_code];
}

static bool execute_stack(struct x86_executor *x86)
{
	const struct x86_instruction *now = &x86->latest;
	const struct instruction_set *set = &x86->set->set;
	uint32_t opcode = now->opcode;

	if ((opcode & ~7U) == 0x50) {
		push(x86, number_of(x86, now->reg));
	} else if ((opcode & ~7U) == 0x58) {
		pop(x86, number_of(x86, now->reg));
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
		   (opcode == 0xe8 && now->flow == FLOW_NEXT) ||
		   (opcode == 0xff && (now->reg & 7) == GROUP_PUSH)) {
		push(x86, SYMBOLIC_SCRATCH);
	} else if (opcode == 0x9d || opcode == 0x8f) {
		pop(x86, SYMBOLIC_SCRATCH);
	} else if (opcode == 0xc9) { /* leave */
		symbolic_add(&x86->executor, set->sp, set->fp, 0);
		pop(x86, set->fp);
	} else if (opcode == 0x60 || opcode == 0x61 || opcode == 0xc8) { /* pusha, popa, enter */
		symbolic_forget(&x86->executor, set->sp);
	} else {
		return false;
	}
	return true;
}

/* What is read through an index may be the address of a case, as is a sum of two unknowns. */
static void execute_move(struct x86_executor *x86)
{
	const struct x86_instruction *now = &x86->latest;
	struct executor *executor = &x86->executor;
	uint32_t reg = number_of(x86, now->reg), rm = number_of(x86, now->rm);
	bool is_plain = now->is_word && now->base != X86_NONE && !now->has_index;
	uint32_t base = is_plain ? number_of(x86, now->base) : SYMBOLIC_UNKNOWN;

	if (now->rm != X86_NONE)
		symbolic_add(executor, now->opcode == 0x89 ? rm : reg,
			     !now->is_word	   ? SYMBOLIC_UNKNOWN
			     : now->opcode == 0x89 ? reg
						   : rm,
			     0);
	else if (now->opcode != 0x89 && now->has_index)
		executor->path.values[reg] = (struct value){ .base = SYMBOLIC_SUM };
	else if (now->opcode == 0x8d)
		symbolic_add(executor, reg, base, now->displacement);
	else
		symbolic_transfer(executor, now->opcode == 0x8b, reg, base, now->displacement);
}

/* The eight operations from add to compare, in their forms with two operands of full size. */
static void execute_arithmetic(struct x86_executor *x86)
{
	const struct x86_instruction *now = &x86->latest;
	bool has_number = now->opcode >= 0x80;
	uint32_t operation = has_number ? now->reg & 7 : now->opcode >> 3;
	uint32_t to = number_of(x86, !has_number && (now->opcode & 2) ? now->reg : now->rm);

	if (operation == GROUP_COMPARE)
		return;
	if (has_number && now->is_word && (operation == GROUP_ADD || operation == GROUP_SUBTRACT))
		symbolic_add(&x86->executor, to, to, operation ? -now->immediate : now->immediate);
	else if (!has_number && operation == GROUP_ADD)
		x86->executor.path.values[to] = (struct value){ .base = SYMBOLIC_SUM };
	else
		symbolic_forget(&x86->executor, to);
}

static void execute(struct executor *executor)
{
	struct x86_executor *x86 = CONTAINER_OF(executor, struct x86_executor, executor);
	const struct x86_instruction *now = &x86->latest;
	uint32_t opcode;

	x86->latest = x86_decode(executor->code, executor->path.position, x86->set->word);
	opcode = now->opcode;
	executor->path.position = now->end;
	executor->flow = now->flow;
	executor->target = now->target;
	if (now->is_padding || execute_stack(x86))
		return;
	if (opcode == 0x89 || opcode == 0x8b || opcode == 0x8d)
		execute_move(x86);
	else if ((opcode < 0x40 && (opcode & 5) == 1) || opcode == 0x81 || opcode == 0x83)
		execute_arithmetic(x86);
	else if ((opcode & ~7U) == 0xb8 || (opcode == 0x87 && now->reg == SP_IN_CODE) ||
		 opcode == 0x94)
		symbolic_forget(executor, number_of(x86, now->reg));
	else if (opcode == 0x87 && now->rm == SP_IN_CODE)
		symbolic_forget(executor, x86->set->set.sp);
}

/* A function preserves ebx, ebp, esi and edi. */
const struct x86_set x86_set_32 = {
	{ execute, .kept = BIT(3) | BIT(5) | BIT(6) | BIT(7) | BIT(8), .sp = 4, .fp = 5,
	  .link = 8 },
	(const uint8_t[]){ 0, 1, 2, 3, 4, 5, 6, 7 },
	4,
};

/* A function preserves rbx, rbp and r12 to r15. */
const struct x86_set x86_set_64 = {
	{ execute, .kept = BIT(3) | BIT(6) | 15 << 12 | BIT(16), .sp = 7, .fp = 6, .link = 16 },
	(const uint8_t[]){ 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 },
	8,
};
