/* Gives a batch of addresses their source lines and inlined calls. It reads no symbol table. */
#ifndef ELF_LINES_H
#define ELF_LINES_H

#include "dwarf/lookup.h"
#include "elf/lookup.h"

/* False in an edition without the reader of DWARF, where no address gets a line. */
extern const bool lines_available;

struct line_sink {
	bool functions; /* as in a request to the DWARF reader */
	/* The answer's `start` is in the terms of the query's offset, or that offset if unknown. */
	void (*take)(void *context, const struct query *query, const struct dwarf_answer *answer);
	void *context;
};

/* Reorders QUERIES. Where a DSO's DWARF fell short, its `trouble` says why. */
void lookup_lines(struct dsos *dsos, struct query *queries, uint32_t count,
		  const struct line_sink *sink);

#endif
