/*
 * Most waits go on by themselves after a stop. Those that signal(7) lists fail with EINTR. x86,
 * MIPS and PowerPC kernels look at the result only after the stop, so there it is enough to make it
 * ERESTARTNOHAND: the call is made again unless a handler runs. ARM and RISC-V kernels have decided
 * by then, so we must move the pc back ourselves, where rewind.h allows it.
 */
#include "event/poll/entry.h"

#include <errno.h>
#include <unistd.h>

#include "base/reader.h"

enum {
	RESTART_UNLESS_HANDLED = 514,
	PAGE = 4096,

	X86_RESUME_FLAG = 1 << 16, /* set by a fault, and inside a repeated instruction */
	X86_REPEAT = 0xf3,
	ARM_THUMB_FLAG = 1 << 5,
	MIPS_CAUSE_CALL = 8,
	MIPS_FIRST_ARGUMENT = 4, /* a slot */
	POWERPC_CALL = 0xc00,
	POWERPC_DATA_FAULT = 0x300,
	POWERPC_CODE_FAULT = 0x400
};

static uint64_t pc_of(const struct registers *registers)
{
	return registers_get(registers, registers->layout->pc);
}

static enum entry_kind kind_on_x86(const struct registers *registers, int memory)
{
	const struct register_layout *layout = registers->layout;
	uint8_t opcode = X86_REPEAT;

	if (registers_signed(registers, layout->call) >= 0)
		return ENTRY_CALL;
	if (registers_get(registers, layout->cause) & X86_RESUME_FLAG)
		(void)!pread(memory, &opcode, 1, (off_t)pc_of(registers));
	return opcode == X86_REPEAT ? ENTRY_INTERRUPT : ENTRY_FAULT;
}

/* A call that the kernel will make again by itself has its pc moved back already. */
static void read_code(struct entry *entry, const struct registers *registers, int memory)
{
	const struct register_layout *layout = registers->layout;
	bool is_arm = layout->numbering == CALLS_ARM;
	bool is_thumb = is_arm && (registers_get(registers, layout->cause) & ARM_THUMB_FLAG);
	uint32_t size = is_thumb ? 2 : 4;
	uint32_t wanted = is_thumb			  ? 0xdf00
			  : is_arm			  ? 0xef000000
			  : layout->kernel == &arch_arm64 ? 0xd4000001
							  : 0x73;
	uint8_t code[8] = { 0 };
	struct reader in = reader_of((struct span){ code, sizeof(code) }, false);

	/* A 32-bit kernel marks every other entry, which saves the reading. */
	if (layout->kernel == &arch_arm &&
	    registers_signed(registers, layout->first_argument) == -1)
		return;
	(void)!pread(memory, code, 2 * (size_t)size, (off_t)(pc_of(registers) - size));
	if (read_sized(&in, size) == wanted)
		entry->call_size = (uint8_t)size;
	else if (read_sized(&in, size) != wanted)
		return;
	entry->kind = ENTRY_CALL;
}

struct entry entry_of(const struct registers *registers, int memory)
{
	const struct register_layout *layout = registers->layout;
	struct entry entry = { .result = registers_signed(registers, layout->result) };
	uint64_t cause = registers_get(registers, layout->cause);
	uint64_t number = registers_get(registers, layout->call);

	if (layout->sign == SIGN_X86) {
		entry.kind = kind_on_x86(registers, memory);
	} else if (layout->sign == SIGN_MIPS) {
		cause = cause >> 2 & 31;
		entry.kind = cause == MIPS_CAUSE_CALL ? ENTRY_CALL
			     : cause		      ? ENTRY_FAULT
						      : ENTRY_INTERRUPT;
		entry.result *= registers_get(registers, MIPS_FAILED) ? -1 : 1;
		if (number == MIPS_INDIRECT_CALL)
			number = registers_get(registers, MIPS_FIRST_ARGUMENT);
	} else if (layout->sign == SIGN_POWERPC) {
		cause &= ~15ULL;
		entry.kind = cause == POWERPC_CALL ? ENTRY_CALL
			     : cause == POWERPC_DATA_FAULT || cause == POWERPC_CODE_FAULT
				     ? ENTRY_FAULT
				     : ENTRY_INTERRUPT;
		entry.result *=
			registers_get(registers, POWERPC_CONDITION) & POWERPC_FAILED ? -1 : 1;
	} else {
		read_code(&entry, registers, memory);
	}
	if (entry.kind == ENTRY_CALL)
		entry.call = call_find(layout->numbering, number);
	return entry;
}

bool entry_was_cut_short(const struct entry *entry, const struct registers *registers)
{
	uint64_t asked = registers_get(registers, registers->layout->third_argument);

	if (entry->kind != ENTRY_CALL || entry->result < PAGE || (uint64_t)entry->result >= asked)
		return false;
	/* A read is often short by itself, but seldom by whole pages. MIPS forgets the call. */
	if (entry->call && entry->call->kind == CALL_WRITE)
		return true;
	return entry->result % PAGE == 0 && (entry->call ? entry->call->kind == CALL_READ
							 : registers->layout->sign == SIGN_MIPS);
}

bool entry_is_interrupted_wait(const struct entry *entry)
{
	return entry->call && entry->call->kind >= CALL_WAIT && entry->result == -EINTR;
}

static uint32_t rewind_call(const struct entry *entry, struct registers *registers,
			    uint64_t first_argument)
{
	const struct register_layout *layout = registers->layout;

	/* A signal that came now would be taken under the call's mask, and then not end it. */
	if (entry->call->kind == CALL_MASKED_WAIT &&
	    registers_get(registers, layout->third_argument + 2))
		return 0;
	registers_set(registers, layout->result, (int64_t)first_argument);
	registers_set(registers, layout->pc, (int64_t)(pc_of(registers) - entry->call_size));
	return MAX(layout->pc, layout->result) + 1;
}

uint32_t entry_restart(const struct entry *entry, struct registers *registers,
		       uint64_t first_argument)
{
	const struct register_layout *layout = registers->layout;

	if (!entry_is_interrupted_wait(entry))
		return 0;
	if (layout->sign == SIGN_CODE)
		return entry->call_size ? rewind_call(entry, registers, first_argument) : 0;
	/* After sigreturn, a flag forbids a restart, and the program would see our result. */
	if (layout->sign == SIGN_POWERPC && registers_get(registers, layout->cause) != POWERPC_CALL)
		return 0;
	registers_set(registers, layout->result,
		      layout->sign == SIGN_X86 ? -RESTART_UNLESS_HANDLED : RESTART_UNLESS_HANDLED);
	return layout->result + 1;
}
