/* Source lines and inlined calls for a sorted batch of addresses. Each unit is visited once. */
#ifndef DWARF_LOOKUP_H
#define DWARF_LOOKUP_H

#include "dwarf/unit.h"

enum {
	INLINE_LIMIT = 512 /* calls inlined one in another; deeper ones are not entered */
};

struct dwarf_frame {
	const char *function; /* as the linker knows it, or else as written; NULL if unknown */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if the compiler gave none */
	uint32_t discriminator;
};

struct dwarf_answer {
	const struct dwarf_frame *frames; /* innermost first; each outer one has its call's line */
	uint32_t count;
	uint64_t start; /* of the outermost function's range that holds the address, or 0 */
	bool is_c; /* so a name as written is the linker's too */
};

struct dwarf_request {
	const uint64_t *addresses; /* sorted */
	uint32_t count;
	bool functions; /* if not, each answer is one frame with only its line */
	/* Is called at most once for each address. The answer lasts only for the call. */
	void (*take)(void *context, uint32_t index, const struct dwarf_answer *answer);
	void *context;
};

/* Where answers are missing for a reason, the file's `trouble` gives it. */
void dwarf_lookup(struct dwarf *dwarf, const struct dwarf_request *request);

#endif
