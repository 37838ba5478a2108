#include "dwarf/type.h"

#include <string.h>

#include "dwarf/constants.h"

enum {
	DERIVATION_LIMIT = 32,
	TYPE_NAME_LIMIT = 4 << 10
};

static bool is_qualifier(uint16_t tag)
{
	return tag == TAG_CONST_TYPE || tag == TAG_VOLATILE_TYPE || tag == TAG_RESTRICT_TYPE ||
	       tag == TAG_ATOMIC_TYPE;
}

struct type type_of(struct die die)
{
	for (uint32_t hops = 0; hops < DERIVATION_LIMIT; hops++) {
		struct value value;
		const struct unit *unit = die_attribute(die, AT_TYPE, &value);
		struct walk walk;

		if (!unit)
			return (struct type){ 0 };
		if (!die_visit(die_referred(unit, value), &walk))
			break;
		die = die_of(&walk);
		if (!is_qualifier(walk.abbrev->tag))
			return (struct type){ die, walk.abbrev->tag };
	}
	return (struct type){ die, 0 };
}

static void add(struct bytes *text, const char *part)
{
	if (part)
		bytes_add(text, part, strnlen(part, TYPE_NAME_LIMIT));
}

static const char *suffix_of(uint16_t tag)
{
	if (tag == TAG_POINTER_TYPE || tag == TAG_ARRAY_TYPE)
		return "*";
	if (tag == TAG_REFERENCE_TYPE)
		return "&";
	return tag == TAG_RVALUE_REFERENCE_TYPE ? "&&" : NULL;
}

bool type_is_pointer(struct type type)
{
	return type.tag != TAG_ARRAY_TYPE && suffix_of(type.tag);
}

static const char *prefix_of(struct type type)
{
	switch (type.tag) {
	case 0:
		return type.die.dwarf ? "(unknown_type)" : "void";
	case TAG_SUBROUTINE_TYPE:
		return "(function_type)";
	case TAG_STRUCTURE_TYPE:
		return "struct ";
	case TAG_UNION_TYPE:
		return "union ";
	case TAG_ENUMERATION_TYPE:
		return "enum ";
	default:
		return NULL;
	}
}

void type_write(struct type type, struct bytes *text)
{
	const char *suffixes[DERIVATION_LIMIT];
	size_t count = 0;

	for (; count < DERIVATION_LIMIT && (suffixes[count] = suffix_of(type.tag)); count++)
		type = type_of(type.die);
	add(text, prefix_of(type));
	add(text, type.tag ? die_string(type.die, AT_NAME) : NULL);
	while (count)
		add(text, suffixes[--count]);
}
