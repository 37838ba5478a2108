/* A polled process's address space: its maps, which nothing tells us of, and the way to read it. */
#ifndef EVENT_POLL_MEMORY_H
#define EVENT_POLL_MEMORY_H

#include "event/poll/poller.h"

/* Opens the memory, and tells of new maps if there may be some. False and errno if refused. */
bool memory_prepare(struct poller *poller, struct polled_process *process, uint32_t tid);

/* Makes sure that the records tell of the code at ADDRESS. False if that cannot be done. */
bool memory_explain(struct poller *poller, struct polled_process *process, uint32_t tid,
		    uint64_t address);

/* Reads the maps if the stack at SP is new. True if the next copy of it will be whole. */
bool memory_learn_stack(struct poller *poller, struct polled_process *process, uint32_t tid,
			uint64_t sp);

/* Tells of an exec, or of a new process, whose name is COMM. */
void memory_renew(struct poller *poller, struct polled_process *process, const char *comm);

void memory_close(struct polled_process *process);

#endif
