/*
 * Finds the symbol of each of a set of addresses while symbols stream past in any order. No
 * table of symbols is built or sorted, so memory follows the addresses.
 */
#ifndef ELF_NEAREST_H
#define ELF_NEAREST_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* What makes one of several names for the same code the less likely to be expected. */
enum demerit {
	DEMERIT_WEAK = 1,
	DEMERIT_UNDERSCORE = 2, /* for each leading one, up to three */
	DEMERIT_LOCAL = 8,
	DEMERIT_OUTDATED = 16,
	DEMERIT_MARKER = 32, /* such as the start of a section */
};

struct candidate {
	uint64_t start, end;
	const char *name; /* NULL for no candidate; "" for the start of what has no name */
	uint8_t demerits;
	bool sized; /* if not, `end` is only the furthest that it could reach */
};

struct nearest {
	const uint64_t *addresses; /* sorted */
	uint32_t count;
	/* For each address, of the symbols that start after the address before it: */
	struct candidate *last; /* the one that starts last */
	struct candidate *longest; /* the one with a size that ends last */
	uint32_t hint; /* where the previous symbol fell */
};

bool nearest_init(struct nearest *nearest, const uint64_t *addresses, uint32_t count,
		  struct arena *arena);

/* The index of the first address that is not below START; `count` if there is none. */
uint32_t nearest_slot(struct nearest *nearest, uint64_t start);

/* False if a symbol can be dropped at once, as it is of use to no address. */
bool nearest_wants(struct nearest *nearest, uint64_t start, uint64_t end);

/* True if A is a better answer than B for an address just after both. */
bool candidate_beats(const struct candidate *a, const struct candidate *b);

void nearest_offer(struct nearest *nearest, const struct candidate *candidate);

/* Leaves each address's answer in `last`, with a NULL name where there is none. */
void nearest_finish(struct nearest *nearest);

/* The demerits that the spelling of NAME earns. */
uint8_t name_demerits(const char *name);

#endif
