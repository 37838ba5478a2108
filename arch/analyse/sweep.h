/* Finds where functions start, from their instructions alone. */
#ifndef ARCH_ANALYSE_SWEEP_H
#define ARCH_ANALYSE_SWEEP_H

#include "arch/frames.h"

/* What one answer leaves for the next, in one file. NULL without memory; free() ends it. */
struct sweep *sweep_new(void);

/* False if it cannot be told, or only at great cost. Addresses in rising order share the work. */
bool sweep_find_start(struct sweep *sweep, const struct frames *frames, const struct code *code,
		      uint64_t address, uint64_t *start);

#endif
