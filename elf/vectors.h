/*
 * The helpers that an ARM kernel maps into each 32-bit task, at addresses that its ABI fixes. Code
 * for ARMv5 and ARMv6 calls them for atomic operations. No record tells of the page.
 */
#ifndef ELF_VECTORS_H
#define ELF_VECTORS_H

#include "elf/dso.h"

#define VECTORS_PATH "[vectors]"
#define VECTORS_START 0xffff0000U

enum {
	VECTORS_SIZE = 0x1000
};

struct vectors_helper {
	uint16_t start; /* in the page */
	bool is_frameless;
	const char *name;
};

/* NULL unless DSO is that page and has a helper at OFFSET, or is ARM's [sigpage]. */
const struct vectors_helper *vectors_find(const struct dso *dso, uint64_t offset);

#endif
