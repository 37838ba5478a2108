/* Names the addresses of the kernel and its modules. */
#ifndef ELF_KERNEL_LOOKUP_H
#define ELF_KERNEL_LOOKUP_H

#include "elf/batch.h"

/* QUERIES are all of DSO_KERNEL or DSO_MODULE. Sets the `problem` of each such DSO. */
void kernel_lookup(const struct dsos *dsos, struct queries queries);

#endif
