/*
 * How to get from a function's registers at one address to its caller's. Unwind tables and the
 * analysis of code both give their result in this form, which is small enough to cache.
 */
#ifndef BASE_FRAME_RULE_H
#define BASE_FRAME_RULE_H

#include "base/reader.h"

/* Registers have their DWARF numbers, up to 31, and then these. */
enum {
	REGISTER_POWERPC_LINK = 32,
	REGISTER_PC,
	REGISTER_COUNT,
	NO_REGISTER = 63
};

enum saving {
	SAVED_AT_OFFSET, /* in memory, at `offset` from the frame's address */
	SAVED_IN_REGISTER, /* number `offset`; NO_REGISTER if it is lost */
	SAVED_AT_EXPRESSION, /* `offset` leads from the rule's `expressions` to a DWARF block */
	SAVED_AS_EXPRESSION,
};

struct saved_register {
	int32_t offset : 24;
	uint32_t number : 6, saving : 2;
};

enum {
	SAVED_LIMIT = 18
};

/*
 * The frame's address is register `base` plus `offset`, and becomes the caller's stack pointer
 * unless that is listed. Registers that are not listed keep their values. The caller goes on at
 * what `return_register` then holds.
 */
struct frame_rule {
	const uint8_t *expressions; /* NULL without any, so that like rules are equal */
	int32_t offset; /* if `base` is NO_REGISTER, it leads to an expression */
	uint8_t base, return_register, saved_count;
	bool is_root : 1; /* there is no caller, and the rest does not count */
	bool is_signal : 1; /* the caller was interrupted, so its address is exact; of a root, its
			       own is */
	bool is_guess : 1; /* believe the caller only if its address follows a call */
	struct saved_register saved[SAVED_LIMIT];
};

/* Lists a register, or changes its entry. False if the rule is full or OFFSET is too large. */
bool frame_rule_save(struct frame_rule *rule, uint32_t number, enum saving saving, int64_t offset);

#endif
