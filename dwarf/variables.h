/* The parameters and local variables that exist at an address. */
#ifndef DWARF_VARIABLES_H
#define DWARF_VARIABLES_H

#include "dwarf/location.h"
#include "dwarf/scopes.h"

struct variable {
	struct die die; /* to ask for its name and type */
	struct location location;
	int32_t depth; /* 0 for the scope's own; more in its blocks and inlined calls */
	bool is_parameter;
	bool in_call; /* it belongs to a call that is inlined in the scope */
	bool moves; /* its location is from a list, as only in optimised code */
};

struct variables {
	struct walk walk;
	uint64_t address;
	int32_t call_depth; /* of the outermost inlined call that the walk is in */
	bool at_entry; /* of a function that is not inlined */
};

/* Starts on those of SCOPE, and of the blocks and inlined calls in it that hold ADDRESS. */
void variables_start(struct variables *variables, const struct code_scope *scope, uint64_t address);

/* Gives them in the order of their entries, with or without a location. False after the last. */
bool variables_read(struct variables *variables, struct variable *variable);

#endif
