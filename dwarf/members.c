#include "dwarf/members.h"

#include <string.h>

#include "dwarf/constants.h"

enum {
	NESTING_LIMIT = 32,
	UNNAMED_LIMIT = 256,
	ENCODING_SIGNED = 5,
	ENCODING_SIGNED_CHAR,
	OP_PLUS_UCONST = 0x23
};

struct type type_behind(struct die die)
{
	struct type type = type_of(die);

	for (uint32_t hops = 0; type.tag == TAG_TYPEDEF && hops < NESTING_LIMIT; hops++)
		type = type_of(type.die);
	return type;
}

/* Multiplies SIZE by the lengths of all but the first SKIPPED dimensions. Gives their number. */
static uint32_t measure(struct type array, uint32_t skipped, uint64_t *size)
{
	uint32_t count = 0;
	struct walk walk;

	if (!die_enter(array.die, &walk))
		return 0;
	for (; walk_find(&walk, TRAIT_ANY); count++) {
		uint64_t length = 0;
		struct value value;

		for (uint32_t name; (name = walk_attribute(&walk, &value));)
			if ((name == AT_COUNT || name == AT_UPPER_BOUND) &&
			    value.kind <= VALUE_SIGNED)
				length = value.number + (name == AT_UPPER_BOUND);
		if (count >= skipped)
			*size *= length;
	}
	return count;
}

uint32_t type_dimensions(struct type type)
{
	return measure(type, 0, &(uint64_t){ 0 });
}

uint64_t type_size(struct type type, uint32_t indexes)
{
	uint64_t count = 1;
	struct walk walk;

	for (uint32_t hops = 0; type.tag == TAG_ARRAY_TYPE && hops < NESTING_LIMIT; hops++) {
		measure(type, hops ? 0 : indexes, &count);
		type = type_behind(type.die);
	}
	if (type_is_pointer(type) && die_visit(type.die, &walk))
		return count * walk.unit->encoding.address_size;
	return count * die_number(type.die, AT_BYTE_SIZE);
}

bool type_is_signed(struct type type)
{
	uint64_t encoding;

	if (type.tag == TAG_ENUMERATION_TYPE)
		type = type_behind(type.die);
	encoding = die_number(type.die, AT_ENCODING);
	return encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR;
}

/* False for a static member, and for one whose place takes a program to find. */
static bool read_member(struct die die, struct member *member)
{
	struct value value;

	die_attribute(die, AT_DATA_MEMBER_LOCATION, &value);
	if (value.kind == VALUE_BLOCK) {
		struct reader in =
			reader_of((struct span){ value.data, (size_t)value.number }, false);

		if (read_u8(&in) != OP_PLUS_UCONST)
			return false;
		value.number = read_uleb(&in);
	}
	member->type = type_behind(die);
	member->width = (uint32_t)die_number(die, AT_BIT_SIZE);
	member->position += 8 * value.number + die_number(die, AT_DATA_BIT_OFFSET);
	/* The older form counts from the top bit of a unit, whatever the byte order. */
	if (die_attribute(die, AT_BIT_OFFSET, &value))
		member->position +=
			die.dwarf->file->big_endian
				? value.number
				: 8 * die_number(die, AT_BYTE_SIZE) - value.number - member->width;
	return !die_number(die, AT_DECLARATION);
}

bool member_find(struct type type, const char *name, struct member *member)
{
	struct member queue[UNNAMED_LIMIT], *end = queue;

	*end++ = (struct member){ .type = type };
	for (const struct member *outer = queue; outer < end; outer++) {
		struct walk walk;

		if (!die_enter(outer->type.die, &walk))
			continue;
		for (; walk_find(&walk, TRAIT_ANY); walk_over(&walk)) {
			struct die die = die_of(&walk);
			const char *own;

			if (walk.abbrev->tag != TAG_MEMBER && walk.abbrev->tag != TAG_INHERITANCE)
				continue;
			own = die_string(die, AT_NAME);
			*member = *outer;
			if (own && !strcmp(own, name))
				return read_member(die, member);
			if (!own && end < queue + UNNAMED_LIMIT && read_member(die, member))
				*end++ = *member;
			/* Following references may have pushed the unit out of the cache. */
			if (!die_visit(die, &walk))
				return false;
		}
	}
	return false;
}
