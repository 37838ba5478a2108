/*
 * What a file's name indexes prove: that certain units hold no function of a name. An index is
 * never asked where a function is, so a unit that it does not cover is searched like any other.
 */
#ifndef DWARF_INDEX_H
#define DWARF_INDEX_H

#include "dwarf/unit.h"

/* A zeroed struct spares no unit. */
struct name_index {
	struct array units; /* those that are covered, in order */
};

/* Leaves INDEX empty where there is none, or none that can be trusted about NAME. */
void index_consult(struct name_index *index, struct dwarf *dwarf, const char *name);

/* The offset of the first unit from OFFSET on that has to be searched. */
uint64_t index_skip(const struct name_index *index, struct dwarf *dwarf, uint64_t offset);

#endif
