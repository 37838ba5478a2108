/* Finds the rest of a skeleton unit, in a .dwo file or a package of them. */
#ifndef DWARF_SPLIT_H
#define DWARF_SPLIT_H

#include "dwarf/unit.h"

/*
 * The unit that holds UNIT's entries: itself unless it is a skeleton, or if the rest is missing.
 * A split unit, and every reference into it, lasts only until the next call.
 */
struct unit *unit_with_entries(struct unit *unit);

#endif
