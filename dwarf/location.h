/* Where a value is when the code reaches an address, in the terms that a probe can fetch it by. */
#ifndef DWARF_LOCATION_H
#define DWARF_LOCATION_H

#include "dwarf/die.h"

enum location_kind {
	LOCATION_NONE, /* optimised out */
	LOCATION_UNREACHABLE, /* only a debugger can work it out */
	LOCATION_REGISTER, /* `reg` */
	LOCATION_RELATIVE, /* in memory at `reg` plus `number` */
	LOCATION_FRAME, /* in memory at the function's frame base plus `number` */
	LOCATION_CFA, /* of a frame base: the call frame's address */
	LOCATION_STATIC, /* in memory at `number` */
	LOCATION_EXTERNAL, /* at the symbol of its name */
	LOCATION_CONSTANT, /* `number`; or a string or block, if `is_computed` */
};

struct location {
	enum location_kind kind;
	uint32_t reg; /* by DWARF's numbers */
	uint64_t number;
	/* That is only the first step: the value is computed from it, or lies in several pieces. */
	bool is_computed;
	uint8_t piece; /* if that step gives the only piece as it stands: its bytes */
};

/*
 * What VALUE, an expression or a list of them in UNIT, gives at ADDRESS. An entry of a list that
 * begins up to SLACK bytes later counts too, if none holds the address. An absent value
 * needs no unit.
 */
struct location location_at(const struct unit *unit, struct value value, uint64_t address,
			    uint32_t slack);

#endif
