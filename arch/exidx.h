/* 32-bit ARM's unwind tables, .ARM.exidx and .ARM.extab. They hold only in a function's body. */
#ifndef ARCH_EXIDX_H
#define ARCH_EXIDX_H

#include "base/frame_rule.h"

struct exidx_entry {
	uint32_t start; /* of the code that it covers */
	uint32_t description; /* where that lies; 0 if it has none */
	bool is_of_one_function; /* linkers merge like entries, unless they lead to .ARM.extab */
};

/* The entry for the code at ADDRESS, by the INDEX at START. Zeros if there is none. */
struct exidx_entry exidx_find(struct reader index, uint32_t start, uint32_t address);

/* Fills a zeroed RULE from such a description. False if it cannot be followed. */
bool exidx_rule(struct reader description, struct frame_rule *rule);

#endif
