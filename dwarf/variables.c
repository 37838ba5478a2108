#include "dwarf/variables.h"

#include "dwarf/constants.h"

/* A function may begin with a landing pad and a call for ftrace, which lists do not cover. */
enum {
	ENTRY_SLACK = 12
};

void variables_start(struct variables *variables, const struct code_scope *scope, uint64_t address)
{
	struct walk *walk = &variables->walk;

	variables->address = address;
	variables->at_entry = !scope->parent && address == scope->entry;
	variables->call_depth = INT32_MAX;
	if (!die_enter(scope->die, walk))
		walk->unit = NULL;
}

static void read_variable(struct variables *variables, struct variable *variable)
{
	struct walk *walk = &variables->walk;
	struct location *location = &variable->location;
	struct value value;

	*variable = (struct variable){ die_of(walk), .depth = walk->depth,
				       .in_call = walk->depth > variables->call_depth,
				       .is_parameter = walk->abbrev->tag == TAG_FORMAL_PARAMETER };
	for (uint32_t name; (name = walk_attribute(walk, &value));)
		if (name == AT_LOCATION) {
			variable->moves = value.kind != VALUE_BLOCK;
			*location = location_at(walk->unit, value, variables->address,
						variables->at_entry && variable->is_parameter &&
								!walk->depth
							? ENTRY_SLACK
							: 0);
		} else if (name == AT_CONST_VALUE) {
			*location = (struct location){ LOCATION_CONSTANT, 0, value.number,
						       value.kind > VALUE_SIGNED, 0 };
		} else if (name == AT_EXTERNAL && value.number && !location->kind) {
			location->kind = LOCATION_EXTERNAL;
		}
}

bool variables_read(struct variables *variables, struct variable *variable)
{
	struct walk *walk = &variables->walk;

	while (walk->unit && walk_find(walk, TRAIT_ANY)) {
		if (walk->depth <= variables->call_depth)
			variables->call_depth =
				walk->abbrev->traits & TRAIT_INLINED ? walk->depth : INT32_MAX;
		if (walk->abbrev->tag == TAG_VARIABLE ||
		    walk->abbrev->tag == TAG_FORMAL_PARAMETER) {
			read_variable(variables, variable);
			return true;
		}
		if (!(walk->abbrev->traits & (TRAIT_BLOCK | TRAIT_INLINED)) ||
		    !scope_holds(walk, variables->address))
			walk_over(walk);
	}
	return false;
}
