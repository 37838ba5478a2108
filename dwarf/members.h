/* How values lie in memory: the sizes of types, and the places of members. */
#ifndef DWARF_MEMBERS_H
#define DWARF_MEMBERS_H

#include "dwarf/type.h"

/* Like type_of(), but sees through typedefs too. */
struct type type_behind(struct die die);

/* In bytes, or 0 if unknown. For an array, that of what is left after so many INDEXES. */
uint64_t type_size(struct type type, uint32_t indexes);

/* How many indexes an array takes. */
uint32_t type_dimensions(struct type type);

bool type_is_signed(struct type type);

struct member {
	struct type type;
	uint64_t position; /* in bits from the start, in the file's order of bits */
	uint32_t width; /* of a bit field; else 0 */
};

/* Looks in unnamed members and base classes too. */
bool member_find(struct type type, const char *name, struct member *member);

#endif
