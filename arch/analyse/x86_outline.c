/* Decodes as much of x86 code as arch/analyse/sweep.h needs: its flow, and how a function opens. */
#include "arch/analyse/analyse.h"
#include "arch/analyse/x86_decode.h"

enum {
	SP = 4,
	LATEST = 0, /* stands for whichever register was set last */
	ADD_TO = 0x01,
	ADD_FROM = 0x03,
	PUSH = 0x50,
	POP = 0x58,
	WITH_NUMBER = 0x81, /* or with 2 added, a small one; `reg` picks the operation */
	SUBTRACT = 5,
};

/* The return address is on the stack already, so any step that builds a frame counts as its save.
 */
static void decode(struct executor *executor)
{
	uint32_t word = executor->set->stack_alignment;
	struct x86_instruction now = x86_decode(executor->code, executor->path.position, word);
	bool moves_sp = (now.opcode & ~2U) == WITH_NUMBER && now.rm == SP;

	executor->path.position = now.end;
	executor->flow = now.flow;
	executor->target = now.target;
	executor->is_padding = now.is_padding;
	executor->through = LATEST;
	executor->stored_link = (moves_sp && now.reg == SUBTRACT) || (now.opcode & ~7U) == PUSH;
	if (executor->stored_link)
		symbolic_add(executor, SP, SP, -word);
	else if ((moves_sp && !now.reg && (int32_t)now.immediate > 0) || (now.opcode & ~7U) == POP)
		symbolic_add(executor, SP, SP, word);
	if (now.flow != FLOW_INDIRECT)
		executor->path.values[LATEST].base = now.opcode == ADD_TO || now.opcode == ADD_FROM
							     ? SYMBOLIC_SUM
							     : SYMBOLIC_UNKNOWN;
	else if (now.has_index || now.is_untracked)
		executor->flow = FLOW_TABLE;
}

const struct instruction_set *i386_set_at(const struct code *code, uint32_t position)
{
	static const struct instruction_set set = { decode, .sp = SP, .alignment = 1,
						    .stack_alignment = 4 };

	(void)code;
	(void)position;
	return &set;
}

const struct instruction_set *x86_64_set_at(const struct code *code, uint32_t position)
{
	static const struct instruction_set set = { decode, .sp = SP, .alignment = 1,
						    .stack_alignment = 8 };

	(void)code;
	(void)position;
	return &set;
}
