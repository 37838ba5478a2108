/* The addresses of an entry. Empty ranges, and code that the linker discarded, are left out. */
#ifndef DWARF_RANGES_H
#define DWARF_RANGES_H

#include "dwarf/unit.h"

/* How an entry of a list is written, from version 5 on. */
enum range_entry {
	END_OF_LIST,
	BASE_BY_INDEX,
	START_END_BY_INDEX,
	START_LENGTH_BY_INDEX,
	OFFSET_PAIR,
	BASE,
	START_END,
	START_LENGTH
};

struct range {
	uint64_t start, end;
};

struct ranges {
	const struct unit *unit;
	struct reader in; /* of a list */
	struct range single; /* where there is no list; `end` is 0 once it has been given */
	uint64_t base;
	bool base_discarded;
};

void ranges_start(struct ranges *ranges, const struct unit *unit, const struct extent *extent);

/* False after the last. */
bool ranges_read(struct ranges *ranges, struct range *range);

/* These give an empty range for an entry that is none, and fail the reader at the list's end. */
struct range ranges_read_entry(struct ranges *ranges, enum range_entry kind);
struct range ranges_read_old_entry(struct ranges *ranges);

/* False for what is left where the linker discarded the code: zero, a small offset, or -1. */
bool dwarf_is_code(const struct dwarf *dwarf, uint64_t address);

/* The offset in SECTION of the list that VALUE gives, by an index in the table at BASE or not. */
uint64_t list_offset(const struct unit *unit, enum dwarf_section section, uint64_t base,
		     struct value value);

#endif
