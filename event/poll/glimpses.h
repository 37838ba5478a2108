/*
 * The stops that are under way. A thread stops only when it next gets a CPU, which can be any time
 * later. So the handler of SIGCHLD takes its registers and stack and lets it go, whatever else we
 * are doing or waiting for.
 */
#ifndef EVENT_POLL_GLIMPSES_H
#define EVENT_POLL_GLIMPSES_H

#include "base/array.h"
#include "event/poll/tracee.h"

struct glimpse {
	struct tracee tracee;
	uint32_t worth; /* the caller's */
	uint32_t stack_size; /* to copy */
	bool is_off_map; /* its stack lay in no known extent, so only a page was copied */
	struct stop stop;
	struct span stack; /* empty if the memory that was open is no longer the process's */
};

/*
 * Asks a thread to stop. Gives 0, EAGAIN if too many are being waited for, or ptrace's errno.
 * The items of EXTENTS must stay while it is awaited, or until glimpses_forget_memory().
 */
int glimpses_ask(const struct tracee *tracee, const struct array *extents, uint32_t stack_size,
		 uint32_t worth);

/* True if we wait for that thread of the process, or for any of its threads if TID is 0. */
bool glimpses_awaited(uint32_t pid, uint32_t tid);

/* Shows SEE each glimpse that has been taken since the last call. */
void glimpses_collect(void (*see)(void *context, const struct glimpse *glimpse), void *context);

/* Stops waiting for threads that the kernel has taken from us, as an exec does. */
void glimpses_tidy(void);

/* To be called before a descriptor that a tracee holds is closed. */
void glimpses_forget_memory(int memory);

/* Threads that have not stopped yet are still let go when they do. */
void glimpses_finish(void);

#endif
