/* Why a stopped thread was in the kernel, and how to take back what the stop did to its call. */
#ifndef EVENT_POLL_ENTRY_H
#define EVENT_POLL_ENTRY_H

#include "event/poll/registers.h"

enum {
	MIPS_INDIRECT_CALL = 4000, /* its first argument is the number of the real one */
	MIPS_FAILED = 7, /* a slot, as is the next */
	POWERPC_CONDITION = 38,
	POWERPC_FAILED = 1 << 28
};

enum entry_kind {
	ENTRY_INTERRUPT, /* so it was running its own code */
	ENTRY_FAULT, /* only some CPUs tell this from the first */
	ENTRY_CALL
};

struct entry {
	enum entry_kind kind;
	const struct call *call; /* NULL unless it is one that can wait */
	int64_t result; /* of the call; a negative errno if it failed */
	uint8_t call_size; /* of its instruction, where a restart must move the pc back */
};

/* MEMORY is the process's open /proc/PID/mem. */
struct entry entry_of(const struct registers *registers, int memory);

/* True if the call is a large read or write that ended early, which a stop may have caused. */
bool entry_was_cut_short(const struct entry *entry, const struct registers *registers);

/* True if the call is a wait that has failed with EINTR. */
bool entry_is_interrupted_wait(const struct entry *entry);

/*
 * Changes REGISTERS so that such a wait is made again. Only SIGN_CODE needs its FIRST_ARGUMENT.
 * Gives how many slots must be written back, or 0.
 */
uint32_t entry_restart(const struct entry *entry, struct registers *registers,
		       uint64_t first_argument);

#endif
