/* The system calls in which a thread can be found waiting, with their numbers on each CPU. */
#ifndef EVENT_POLL_CALLS_H
#define EVENT_POLL_CALLS_H

#include <stdint.h>

enum call_numbering {
	CALLS_X86_64,
	CALLS_I386,
	CALLS_ARM,
	CALLS_GENERIC, /* AArch64 and RISC-V */
	CALLS_MIPS,
	CALLS_POWERPC,
	CALL_NUMBERINGS
};

enum call_kind {
	CALL_OTHER,
	CALL_FUTEX,
	CALL_WAIT, /* a stop can make it fail with EINTR, and it is safe to make again */
	CALL_MASKED_WAIT, /* the same, and its fifth argument is a signal mask or NULL */
	CALL_READ, /* the same as a wait, and its third argument is a count of bytes */
	CALL_WRITE
};

struct call {
	const char *name;
	uint8_t kind;
	int16_t numbers[CALL_NUMBERINGS]; /* -1 where there is no such call */
};

/* NULL if the call is not one of those. NUMBER is as the thread gave it. */
const struct call *call_find(enum call_numbering numbering, uint64_t number);

#endif
