/* The types of variables. */
#ifndef DWARF_TYPE_H
#define DWARF_TYPE_H

#include "base/bytes.h"
#include "dwarf/die.h"

struct type {
	struct die die; /* no entry for void */
	uint16_t tag; /* 0 for void, and for a type that cannot be read */
};

/* The type of a variable or member, or what a type is made from; without const and the like. */
struct type type_of(struct die die);

/* A reference counts as one. */
bool type_is_pointer(struct type type);

/* Adds the name as perf writes it, such as "struct sock*", with no NUL. An array is a pointer. */
void type_write(struct type type, struct bytes *text);

#endif
