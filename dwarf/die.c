#include "dwarf/die.h"

#include "dwarf/constants.h"

struct die die_of(const struct walk *walk)
{
	return (struct die){ walk->unit->offset + walk->offset, walk->unit->dwarf };
}

struct die die_referred(const struct unit *unit, struct value value)
{
	if (value.kind == VALUE_UNIT_REFERENCE && value.number < unit->bytes.size)
		return (struct die){ unit->offset + value.number, unit->dwarf };
	if (value.kind == VALUE_REFERENCE)
		return (struct die){ value.number, unit->dwarf };
	if (value.kind == VALUE_SUPPLEMENT_REFERENCE)
		return (struct die){ value.number, dwarf_supplement(unit->dwarf) };
	return (struct die){ 0 };
}

bool die_visit(struct die die, struct walk *walk)
{
	const struct unit *unit = die.dwarf ? unit_holding(die.dwarf, die.offset) : NULL;

	if (!unit || die.offset - unit->offset < unit->root)
		return false;
	walk_start(walk, unit, die.offset - unit->offset);
	return walk_find(walk, TRAIT_ANY);
}

bool die_enter(struct die die, struct walk *walk)
{
	if (!die_visit(die, walk) || !walk->abbrev->has_children)
		return false;
	/* Counted from here, the walk ends with the last child. */
	walk->depth = -1;
	return true;
}

const struct unit *die_attribute(struct die die, uint32_t name, struct value *value)
{
	struct walk walk;

	for (uint32_t hops = 0; hops < ORIGIN_LIMIT && die_visit(die, &walk); hops++) {
		struct value origin = { 0 };
		uint32_t found;

		while ((found = walk_attribute(&walk, value)) && found != name &&
		       (found != AT_MIPS_LINKAGE_NAME || name != AT_LINKAGE_NAME))
			if (found == AT_ABSTRACT_ORIGIN || found == AT_SPECIFICATION)
				origin = *value;
		if (!dwarf_spend(die.dwarf, walk.in.position - walk.offset))
			break;
		if (found)
			return walk.unit;
		die = die_referred(walk.unit, origin);
	}
	*value = (struct value){ 0 };
	return NULL;
}

uint64_t die_number(struct die die, uint32_t name)
{
	struct value value;

	die_attribute(die, name, &value);
	return value.number;
}

const char *die_string(struct die die, uint32_t name)
{
	struct value value;
	const struct unit *unit = die_attribute(die, name, &value);

	return unit ? unit_string(unit, value) : NULL;
}

const char *die_symbol_name(struct die die)
{
	const char *name = die_string(die, AT_LINKAGE_NAME);

	return name ? name : die_string(die, AT_NAME);
}
