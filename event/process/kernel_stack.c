#include "event/process/kernel_stack.h"

#include <string.h>

#include "event/process/procfs.h"

/* A line reads "[<0>] name+0x1c/0x90 [module]". An address in the place of a name starts with 0. */
void kernel_stack_read(uint32_t tid, char names[KERNEL_STACK_TEXT])
{
	char *end = names;

	if (!procfs_read(tid, "stack", names, KERNEL_STACK_TEXT))
		*names = 0;
	for (const char *rest = names; (rest = strstr(rest, ">] "));) {
		size_t length = strcspn(rest += 3, "+\n");

		if (rest[length] != '+' || *rest == '0')
			continue;
		memmove(end, rest, length);
		end += length;
		*end++ = ' ';
		rest += length;
	}
	if (end > names)
		end[-1] = 0;
	else if (!procfs_read(tid, "wchan", names, KERNEL_STACK_TEXT) || *names == '0')
		*names = 0;
}
