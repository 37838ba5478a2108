/*
 * A write to a disk needs the kernel's journal and worker threads, which a real-time task starves
 * like any other, and the kernel passes no priority on to them. So we lend them ours.
 */
#ifndef EVENT_PROCESS_LOANS_H
#define EVENT_PROCESS_LOANS_H

#include "base/array.h"

/* A zeroed struct has lent nothing. */
struct loans {
	struct array waiting; /* the threads that wanted a CPU at the last look */
	struct array lent;
};

/*
 * Takes one look, and raises to PRIORITY the process WRITER and each kernel thread, if it has
 * waited for a CPU since the look before. Once one has, it is enough that a thread wants a CPU.
 */
void loans_extend(struct loans *loans, uint32_t writer, uint32_t priority);

/* Puts every thread back as it was, and frees the lists. */
void loans_recall(struct loans *loans);

#endif
