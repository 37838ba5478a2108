/* Names a batch of addresses. Each file, and kallsyms, is read once for all that fall in it. */
#ifndef ELF_LOOKUP_H
#define ELF_LOOKUP_H

#include "elf/dso.h"

struct query {
	uint64_t offset;
	uint32_t dso;
	uint32_t tag; /* the caller's own */
};

struct symbol_answer {
	const char *name; /* demangled */
	uint64_t start; /* in the terms of the query's offset */
	const char *owner; /* "[module]" or "[bpf]", if that is where a DSO_KERNEL address lies */
};

/* Is called for each query that has an answer. What it is given lasts only for the call. */
struct lookup_sink {
	void (*symbol)(void *context, const struct query *query,
		       const struct symbol_answer *answer);
	void *context;
};

/* Reorders QUERIES. Where a DSO could not be read, its `problem` says why. */
void lookup(struct dsos *dsos, struct query *queries, uint32_t count,
	    const struct lookup_sink *sink);

#endif
