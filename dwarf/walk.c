#include "dwarf/walk.h"

#include "dwarf/constants.h"

void walk_start(struct walk *walk, const struct unit *unit, uint64_t offset)
{
	*walk = (struct walk){ .unit = unit, .in = unit_reader(unit, offset) };
}

HOT_INLINE const struct attribute_spec *specs_of(const struct unit *unit,
						 const struct abbrev *abbrev)
{
	return (const struct attribute_spec *)unit->abbrevs.specs.items + abbrev->first_spec;
}

uint32_t walk_attribute(struct walk *walk, struct value *value)
{
	const struct attribute_spec *spec;

	if (walk->next_spec == walk->abbrev->spec_count)
		return 0;
	spec = specs_of(walk->unit, walk->abbrev) + walk->next_spec++;
	*value = form_read(&walk->in, spec->form, walk->unit->encoding);
	if (!spec->form.size)
		value->number = (uint64_t)spec->constant;
	if (spec->name == AT_SIBLING && value->kind == VALUE_UNIT_REFERENCE)
		walk->sibling = value->number;
	return spec->name;
}

/* Passes over an entry's attributes from number FIRST on. Gives its sibling's offset, or 0. */
static uint64_t pass_attributes(struct walk *walk, const struct abbrev *abbrev, uint32_t first)
{
	const struct attribute_spec *specs = specs_of(walk->unit, abbrev);
	uint64_t sibling = 0;

	for (uint32_t i = first; i < abbrev->spec_count; i++) {
		struct form form = specs[i].form;

		if (specs[i].name == AT_SIBLING && form.kind == VALUE_UNIT_REFERENCE)
			sibling = form_read(&walk->in, form, walk->unit->encoding).number;
		else if (form.size <= LARGEST_FIXED_FORM)
			reader_skip(&walk->in, form.size);
		else
			form_read(&walk->in, form, walk->unit->encoding);
	}
	return sibling;
}

/* A sibling that does not lie ahead is no help, and could make a loop. */
HOT_INLINE bool jump(struct reader *in, uint64_t sibling)
{
	return sibling > in->position && reader_skip(in, sibling - in->position);
}

/* Passes over a whole entry, and its children if it says where they end. True if they follow. */
HOT_INLINE bool pass_entry(struct walk *walk, const struct abbrev *abbrev)
{
	struct reader *in = &walk->in;

	if (abbrev->sibling_at != NOT_FIXED) {
		reader_skip(in, abbrev->sibling_at);
		if (!jump(in, read_u32_fast(in)))
			reader_fail(in);
		return false;
	}
	if (abbrev->size != NOT_FIXED) {
		reader_skip(in, abbrev->size);
		return abbrev->has_children;
	}
	if (abbrev->has_children)
		return !jump(in, pass_attributes(walk, abbrev, 0));
	pass_attributes(walk, abbrev, 0);
	return false;
}

HOT_INLINE const struct abbrev *find_abbrev(struct walk *walk, uint64_t code)
{
	const struct abbrev *abbrev = abbrevs_find(&walk->unit->abbrevs, code);

	if (!abbrev)
		reader_fail(&walk->in);
	return abbrev;
}

static void pass_children(struct walk *walk)
{
	for (size_t depth = 1; depth && reader_left(&walk->in);) {
		uint64_t code = read_uleb_fast(&walk->in);
		const struct abbrev *abbrev;

		if (!code)
			depth--;
		else if ((abbrev = find_abbrev(walk, code)))
			depth += pass_entry(walk, abbrev);
	}
}

void walk_over(struct walk *walk)
{
	uint64_t sibling = pass_attributes(walk, walk->abbrev, walk->next_spec);

	if (walk->abbrev->has_children && !jump(&walk->in, sibling | walk->sibling))
		pass_children(walk);
	walk->abbrev = NULL;
}

/*
 * Most of a unit is types. This passes over entries without TRAITS for as long as each has a code
 * of one byte and a known end, with no branch on how that end is known.
 */
static void skim(struct walk *walk, uint32_t traits)
{
	const struct abbrev *list = walk->unit->abbrevs.list.items;
	uint32_t count = MIN(walk->unit->abbrevs.list.count, 0x7f);
	struct reader in = walk->in;

	while (reader_left(&in) > 4) {
		uint32_t code = in.data[in.position], sibling;
		const struct abbrev *abbrev;
		size_t jumps, at, end;

		if (code - 1 >= count)
			break;
		abbrev = &list[code - 1];
		at = abbrev->sibling_at;
		jumps = -(size_t)(at != NOT_FIXED);
		at = 1 + (at & jumps);
		if (abbrev->code != code || (abbrev->traits & traits) || !abbrev->has_known_end ||
		    at + 4 > reader_left(&in))
			break;
		reader_prefetch(&in);
		__builtin_memcpy(&sibling, in.data + in.position + at, sizeof(sibling));
		sibling = in.swap ? __builtin_bswap32(sibling) : sibling;
		end = (sibling & jumps) | ((in.position + 1 + abbrev->size) & ~jumps);
		if (end > in.size || end <= in.position + ((at + 4) & jumps))
			break;
		in.position = end;
	}
	walk->in.position = in.position;
}

bool walk_find(struct walk *walk, uint32_t traits)
{
	struct reader *in = &walk->in;

	if (walk->abbrev) {
		pass_attributes(walk, walk->abbrev, walk->next_spec);
		walk->depth += walk->abbrev->has_children;
		walk->abbrev = NULL;
	}
	while (walk->depth >= 0 && (skim(walk, traits), reader_left(in))) {
		size_t offset = in->position;
		uint64_t code = read_uleb_fast(in);
		const struct abbrev *abbrev;

		reader_prefetch(in);
		if (!code) {
			walk->depth--;
		} else if (!(abbrev = find_abbrev(walk, code))) {
			break;
		} else if (abbrev->traits & traits) {
			walk->abbrev = abbrev;
			walk->offset = offset;
			walk->next_spec = 0;
			walk->sibling = 0;
			return true;
		} else if (pass_entry(walk, abbrev)) {
			pass_children(walk);
		}
	}
	if (!reader_ok(in))
		dwarf_note(walk->unit->dwarf, TROUBLE_DAMAGED);
	return false;
}

void extent_take(struct extent *extent, uint32_t name, struct value value)
{
	if (name == AT_LOW_PC)
		extent->low = value;
	else if (name == AT_HIGH_PC)
		extent->high = value;
	else if (name == AT_RANGES)
		extent->ranges = value;
}
