/* Answers the addresses that fall in one unit, from its line table and its functions. */
#ifndef DWARF_VISIT_H
#define DWARF_VISIT_H

#include "dwarf/line.h"
#include "dwarf/lookup.h"
#include "dwarf/ranges.h"

struct wanted {
	uint64_t address;
	uint64_t start; /* of the range of its function */
	uint32_t index; /* in the request */
	uint32_t scope; /* the innermost that holds it, from 1; 0 if none does */
	uint32_t file, line, discriminator;
	bool has_line, answered;
};

/* A zeroed struct is ready, and keeps its memory from one unit to the next. */
struct visit {
	struct array wanted; /* filled by the caller, in any order */
	struct array scopes;
	struct line_table lines;
	struct arena arena;
	bool is_c;
};

void visit_unit(struct visit *visit, struct unit *unit, const struct dwarf_request *request);
void visit_free(struct visit *visit);

#endif
