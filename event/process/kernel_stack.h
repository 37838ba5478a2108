/* Where in the kernel a thread sleeps. */
#ifndef EVENT_PROCESS_KERNEL_STACK_H
#define EVENT_PROCESS_KERNEL_STACK_H

#include <stdint.h>

enum {
	KERNEL_STACK_TEXT = 4096
};

/*
 * Writes the functions, innermost first, with a space between them. Without root or
 * CONFIG_STACKTRACE there is only one, and without kallsyms none.
 */
void kernel_stack_read(uint32_t tid, char names[KERNEL_STACK_TEXT]);

#endif
