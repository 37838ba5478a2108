/* Where the few kernel functions lie that mark a stack as irq, softirq or scheduler time. */
#ifndef ELF_KERNEL_IRQ_SYMBOLS_H
#define ELF_KERNEL_IRQ_SYMBOLS_H

#include "elf/dso.h"

enum kernel_context {
	IN_TASK,
	IN_SOFTIRQ,
	IN_IRQ,
	IN_SCHEDULER
};

/* A zeroed struct has not been read yet. */
struct irq_symbols {
	struct array ranges;
	bool read;
};

/* From the kernel's list of symbols, or else its vmlinux. False if there is neither. */
bool irq_symbols_read(struct irq_symbols *irq_symbols, const struct dsos *dsos);

enum kernel_context irq_symbols_find(const struct irq_symbols *irq_symbols, uint64_t address);

/* What a function of this NAME on a stack is a sign of. */
enum kernel_context kernel_context_of(const char *name);

#endif
