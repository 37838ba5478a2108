/*
 * Goes through a unit's entries in order, as fast as the data allows. Each entry that
 * walk_find() stops at is either entered or passed over; if neither is said, it is entered.
 */
#ifndef DWARF_WALK_H
#define DWARF_WALK_H

#include "dwarf/unit.h"

struct walk {
	const struct unit *unit;
	struct reader in;
	const struct abbrev *abbrev; /* of the entry that it has stopped at, or NULL */
	uint64_t offset; /* of that entry, in the unit */
	int32_t depth; /* of that entry; the one that the walk started at has 0 */
	uint32_t next_spec;
	uint64_t sibling; /* its next sibling's offset, if that has been read; else 0 */
};

/* Starts before the entry at OFFSET in the unit. */
void walk_start(struct walk *walk, const struct unit *unit, uint64_t offset);

/*
 * Stops at the next entry that has any of TRAITS, and passes over the others with all their
 * children. False after the last sibling of the first entry, and where the data is damaged.
 */
bool walk_find(struct walk *walk, uint32_t traits);

/* Reads the entry's next attribute and gives its name; 0 after the last. */
uint32_t walk_attribute(struct walk *walk, struct value *value);

/* Passes over the rest of the entry and its children. */
void walk_over(struct walk *walk);

/* Keeps VALUE if NAME is one of an extent's attributes. */
void extent_take(struct extent *extent, uint32_t name, struct value value);

#endif
