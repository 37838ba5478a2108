/*
 * The units of .debug_info, read one at a time into a small cache. A pointer to a unit, or into
 * its bytes, lasts while the unit is pinned, or else until UNIT_SLOTS - 2 others have been read.
 */
#ifndef DWARF_UNIT_H
#define DWARF_UNIT_H

#include "dwarf/abbrev.h"
#include "dwarf/file.h"

#define NO_OFFSET UINT64_MAX

enum {
	UNIT_SLOTS = 8,
	/* A request may go through so many bytes, and so many more for each that is stored. */
	WORK_FLOOR = 32 << 20,
	WORK_FACTOR = 256,
	KEPT_BYTE_COST = 8 /* for a byte that stays in memory */
};

/* Where a unit's parts of the other sections begin. */
struct unit_bases {
	uint64_t address; /* what offsets in its lists count from */
	uint64_t addr, str_offsets, ranges, loclists;
};

/* The attributes that say where an entry's code lies. */
struct extent {
	struct value low, high, ranges;
};

struct unit {
	struct dwarf *dwarf;
	uint64_t offset, end; /* in .debug_info; `end` is 0 for an empty slot */
	struct span bytes; /* from `offset` on; empty for a unit that cannot be used */
	struct encoding encoding;
	uint8_t type; /* UNIT_ */
	bool is_c; /* so its types hold no functions */
	uint32_t root; /* the offset in the unit of its first entry */
	struct abbrevs abbrevs;
	struct unit_bases bases;
	struct extent extent;
	struct value name, folder, split_name;
	uint64_t lines; /* the offset of its line table, or NO_OFFSET */
	uint64_t split_id, split_ranges;
	struct array buffer;
	uint64_t last_use;
};

/* The part of a section that counts, in a package of split units; else all of it. */
struct contribution {
	uint64_t start, size;
};

/* The state of reading one file. */
struct dwarf {
	struct dwarf_file *file;
	struct dwarf *main; /* itself, but for a split unit or a supplement */
	struct dwarf *split, *supplement; /* each NULL until needed */
	struct contribution parts[DEBUG_SECTION_COUNT];
	bool is_split;
	struct unit_bases skeleton; /* of a split unit */
	struct unit units[UNIT_SLOTS];
	const struct unit
		*pinned; /* set by whoever walks a unit and follows references meanwhile */
	uint64_t uses;
	uint64_t work; /* of the request under way; see dwarf_spend() */
	struct array starts; /* the offsets of the units that have been passed, in order */
	uint64_t starts_end;
	struct array scratch;
	/* For a caller that asks many times: the units' ranges, once they have all been seen. */
	bool remember_ranges, knows_ranges;
	struct array ranges;
};

/* NULL without memory. FILE must outlive the result. */
struct dwarf *dwarf_open(struct dwarf_file *file);
void dwarf_close(struct dwarf *dwarf);

void dwarf_note(const struct dwarf *dwarf, enum dwarf_trouble trouble);

/*
 * Any number of units and entries can share one large table, list or string, so a small file could
 * take hours. This counts BYTES towards the request's limit. Past that it is false, and no further
 * unit, line table or range is read.
 */
bool dwarf_spend(const struct dwarf *dwarf, uint64_t bytes);

/* A reader of a whole section, at OFFSET. */
struct reader dwarf_reader(const struct dwarf *dwarf, enum dwarf_section section, uint64_t offset);

/* A reader of up to SIZE bytes at OFFSET, for sections that are not read whole. */
struct reader dwarf_read_part(const struct dwarf *dwarf, enum dwarf_section section,
			      uint64_t offset, uint64_t size, struct array *buffer);

/* NULL if there is none. */
struct dwarf *dwarf_supplement(struct dwarf *dwarf);

/* The unit that starts at OFFSET; the next one starts at its `end`. NULL past the last. */
struct unit *unit_at(struct dwarf *dwarf, uint64_t offset);

/* The unit that holds the entry at OFFSET, or NULL. */
struct unit *unit_holding(struct dwarf *dwarf, uint64_t offset);

/* True if its entries may take their attributes from those of other units, as after LTO or dwz. */
bool unit_refers_outside(const struct unit *unit);

/* A reader of the unit's bytes, at OFFSET from its start. */
struct reader unit_reader(const struct unit *unit, uint64_t offset);

/* The string that VALUE gives, or NULL. */
const char *unit_string(const struct unit *unit, struct value value);

/* The address that VALUE gives. False if it gives none. */
bool unit_address(const struct unit *unit, struct value value, uint64_t *address);

#endif
