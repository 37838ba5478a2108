/* Where the few kernel functions lie that show, in a stack, what the kernel was busy with. */
#ifndef ELF_KERNEL_IRQ_SYMBOLS_H
#define ELF_KERNEL_IRQ_SYMBOLS_H

#include "elf/dso.h"

enum role {
	ROLE_NONE,
	ROLE_SOFTIRQ,
	ROLE_IRQ,
	ROLE_SCHEDULER
};

/* A zeroed struct has not been read yet. */
struct roles {
	struct array ranges;
	bool read;
};

/* From the kernel's list of symbols, or else its vmlinux. False if there is neither. */
bool roles_read(struct roles *roles, const struct dsos *dsos);

enum role roles_find(const struct roles *roles, uint64_t address);

#endif
