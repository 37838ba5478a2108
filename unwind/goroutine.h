/*
 * Goes from the stack of Go's runtime, or of C code, back to the goroutine that is waiting for it.
 * The way there is in the heap, so it takes a thread that stands still.
 */
#ifndef UNWIND_GOROUTINE_H
#define UNWIND_GOROUTINE_H

#include "unwind/unwind.h"

/* Gives the task's memory from ADDRESS on, valid until the next call; empty if it cannot. */
typedef struct span memory_viewer(void *context, uint64_t address);

/*
 * After UNWIND_SWITCHED, moves the cursor to where the goroutine left off. Its copy of the stack
 * must then be replaced.
 */
bool goroutine_resume(struct cursor *cursor, memory_viewer *view, void *context);

#endif
