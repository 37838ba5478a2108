/* Finds where functions start, from their instructions alone. */
#ifndef ARCH_ANALYSE_SWEEP_H
#define ARCH_ANALYSE_SWEEP_H

#include "arch/frames.h"

/* True if the bounds of the function at ADDRESS are known without us. */
typedef bool sweep_is_known(void *context, uint64_t address);

/*
 * What one answer leaves for the next, in one file. Known code is not analysed, and an answer that
 * lies in it is void; IS_KNOWN may be NULL. NULL without memory; free() ends it.
 */
struct sweep *sweep_new(sweep_is_known *is_known, void *context);

/* False if it cannot be told, or only at great cost. Addresses in rising order share the work. */
bool sweep_find_start(struct sweep *sweep, const struct frames *frames, const struct code *code,
		      uint64_t address, uint64_t *start);

#endif
