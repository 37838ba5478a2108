/* A stopped thread's registers as ptrace lays them out, for each kind of task of each kernel. */
#ifndef EVENT_POLL_REGISTERS_H
#define EVENT_POLL_REGISTERS_H

#include "arch/arch.h"
#include "event/poll/calls.h"

enum {
	REGISTER_BYTES = 384, /* of the largest layout */
	SAMPLED_LIMIT = 64
};

/* How a layout shows why its thread was in the kernel, and so how a call can be made again. */
enum entry_sign {
	SIGN_X86, /* orig_ax holds the call's number */
	SIGN_MIPS, /* the cause register */
	SIGN_POWERPC, /* the trap's vector */
	SIGN_CODE /* only the instructions at the pc */
};

/* Each of the small numbers is a slot. */
struct register_layout {
	const struct arch *kernel;
	const uint8_t *sampled; /* the slot of each of perf_event's numbers; NULL if the same */
	uint16_t size; /* in bytes, which tells one kind of task from another */
	uint8_t slot_size, address_size;
	uint8_t sampled_count;
	uint8_t numbering, sign;
	uint8_t pc, sp, call, result, third_argument;
	uint8_t cause; /* for SIGN_MIPS and SIGN_POWERPC; the flags on x86 and ARM */
	uint8_t first_argument; /* where it outlives the call; 0 if nowhere */
	bool has_no_regset; /* on older kernels, so PTRACE_GETREGS must do */
};

struct registers {
	const struct register_layout *layout;
	union {
		uint32_t narrow[REGISTER_BYTES / 4];
		uint64_t wide[REGISTER_BYTES / 8];
	};
};

/* The kernel that shows us the same registers as the one that uname calls MACHINE. */
const char *registers_machine(const char *machine);

/* The layout of SIZE bytes under that KERNEL; for size 0, its first. NULL if there is none. */
const struct register_layout *registers_layout(const struct arch *kernel, size_t size);

/* The value in SLOT, cut to the task's word. */
uint64_t registers_get(const struct registers *registers, uint32_t slot);

/* The same as a signed number. */
int64_t registers_signed(const struct registers *registers, uint32_t slot);

void registers_set(struct registers *registers, uint32_t slot, int64_t value);

/* Writes those that a sample holds, in perf_event's order. Gives their size in bytes. */
size_t registers_for_sample(const struct registers *registers, uint64_t values[SAMPLED_LIMIT]);

#endif
