/* The addresses at which some lines of a source file begin, within one unit. */
#ifndef DWARF_STATEMENTS_H
#define DWARF_STATEMENTS_H

#include "dwarf/scopes.h"

struct statement {
	uint64_t address;
	const char *path;
	const struct code_scope *scope; /* the innermost that holds the address, or NULL */
	uint32_t line;
	bool is_first; /* of the statements at its address */
	bool starts_line; /* the statement before it is of another line */
};

struct line_span {
	const char *file; /* the tail of a tidy path */
	uint32_t first, last;
};

/* Replaces STATEMENTS, in order of address. The start of an inlined call counts for its line. */
void statements_find(struct scopes *scopes, struct line_span span, struct array *statements);

/* The address of the line table's next row. After a function's entry, its prologue ends there. */
uint64_t statement_after(struct scopes *scopes, uint64_t address);

#endif
