/* The ways in which an attribute's value is stored, and reading one. */
#ifndef DWARF_FORM_H
#define DWARF_FORM_H

#include "base/reader.h"

enum value_kind {
	VALUE_NONE,
	VALUE_NUMBER, /* also a flag, and before version 4 an offset in some section */
	VALUE_SIGNED,
	VALUE_ADDRESS,
	VALUE_ADDRESS_INDEX,
	VALUE_BLOCK, /* `number` bytes at `data` */
	VALUE_TEXT, /* at `data` */
	VALUE_STR, /* an offset in .debug_str */
	VALUE_LINE_STR,
	VALUE_STR_INDEX,
	VALUE_SUPPLEMENT_STR,
	VALUE_UNIT_REFERENCE, /* an entry, by its offset in the unit */
	VALUE_REFERENCE, /* by its offset in .debug_info */
	VALUE_SUPPLEMENT_REFERENCE,
	VALUE_SIGNATURE,
	VALUE_OFFSET, /* in the section that the attribute implies */
	VALUE_LIST_INDEX,
};

struct value {
	uint64_t number;
	const uint8_t *data;
	enum value_kind kind;
};

/* What the sizes of a unit's values depend on. */
struct encoding {
	uint8_t version, address_size, offset_size;
};

/* A size above this is a code for how to find the size. */
enum {
	LARGEST_FIXED_FORM = 16
};

struct form {
	uint8_t kind, size;
};

enum {
	FORM_IMPLICIT_CONST = 0x21
};

/* A form that we do not know cannot be read or skipped: either makes the reader fail. */
struct form form_of(uint64_t code, struct encoding encoding);

/* A value that takes no bytes reads as 1, which suits a flag. */
struct value form_read(struct reader *in, struct form form, struct encoding encoding);

/* Reads the length that starts a unit or table, and sets the reader's offset size from it. */
uint64_t read_initial_length(struct reader *in);

#endif
