/* Entries by reference. A reference stays good whatever becomes of the cache of units. */
#ifndef DWARF_DIE_H
#define DWARF_DIE_H

#include "dwarf/walk.h"

/* How many times an entry may take its attributes from another. */
enum {
	ORIGIN_LIMIT = 16
};

struct die {
	uint64_t offset; /* in .debug_info */
	struct dwarf *dwarf; /* NULL for no entry */
};

static inline bool die_is(struct die a, struct die b)
{
	return a.offset == b.offset && a.dwarf == b.dwarf;
}

/* The entry that a walk has stopped at. */
struct die die_of(const struct walk *walk);

/* The entry that VALUE, an attribute in UNIT, refers to. */
struct die die_referred(const struct unit *unit, struct value value);

/* Makes WALK stop at the entry. False if there is none. */
bool die_visit(struct die die, struct walk *walk);

/* Starts WALK on the entry's children, which have depth 0. False if it has none. */
bool die_enter(struct die die, struct walk *walk);

/*
 * Finds the attribute NAME of an entry, or else of the entries that it takes its attributes from.
 * Gives the unit that VALUE is from, or NULL if there is no such attribute.
 */
const struct unit *die_attribute(struct die die, uint32_t name, struct value *value);

/* The same for a constant, or 0. */
uint64_t die_number(struct die die, uint32_t name);

/* The same for a string, or NULL. It may point into a unit. */
const char *die_string(struct die die, uint32_t name);

/* The entry's linkage name, or else its plain one, or NULL. It may point into a unit. */
const char *die_symbol_name(struct die die);

#endif
