/*
 * The kernel follows frame pointers through all of a task's memory, so its chain may go on where
 * unwinding a copy of the stack has stopped.
 */
#ifndef UNWIND_CHAIN_H
#define UNWIND_CHAIN_H

#include "unwind/unwind.h"

/*
 * Moves CHAIN, which starts with the task's own address, past the frames that were found before
 * CURSOR stopped with OUTCOME. False if the two do not fit together.
 */
bool chain_skip_unwound(struct reader *chain, const struct cursor *cursor,
			enum unwind_outcome outcome);

#endif
