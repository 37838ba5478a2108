/* The kernel that runs here, and whether it is the one that was sampled. */
#ifndef ELF_KERNEL_RUNNING_H
#define ELF_KERNEL_RUNNING_H

#include "elf/dso.h"

/* Fills in the build ID and anchor of the running kernel. */
void kernel_describe_running(struct origin *origin);

/* True if the kernel that runs here is the same build as the one that was sampled. */
bool kernel_is_running(const struct origin *origin);

#endif
