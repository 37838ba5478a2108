#include "dwarf/abbrev.h"

#include "base/sort.h"
#include "dwarf/constants.h"

static uint8_t traits_of(const struct abbrev *abbrev, bool has_code)
{
	uint8_t parent = abbrev->has_children ? UINT8_MAX : 0;

	switch (abbrev->tag) {
	case TAG_SUBPROGRAM:
		return TRAIT_FUNCTION | (has_code ? TRAIT_FUNCTION_CODE : 0) |
		       (parent & TRAIT_FUNCTION_BODY);
	case TAG_INLINED_SUBROUTINE:
		return TRAIT_INLINED;
	case TAG_LEXICAL_BLOCK:
	case TAG_TRY_BLOCK:
	case TAG_CATCH_BLOCK:
		return parent & TRAIT_BLOCK;
	case TAG_NAMESPACE:
	case TAG_MODULE:
		return parent & TRAIT_NAMESPACE;
	case TAG_CLASS_TYPE:
	case TAG_STRUCTURE_TYPE:
	case TAG_UNION_TYPE:
	case TAG_ENUMERATION_TYPE:
		return parent & TRAIT_CLASS;
	default:
		return 0;
	}
}

static void note_size(struct abbrev *abbrev, const struct attribute_spec *spec)
{
	if (spec->name == AT_SIBLING && spec->form.kind == VALUE_UNIT_REFERENCE &&
	    spec->form.size == 4 && abbrev->has_children)
		abbrev->sibling_at = abbrev->size;
	if (spec->form.size > LARGEST_FIXED_FORM)
		abbrev->size = NOT_FIXED;
	else if (abbrev->size != NOT_FIXED)
		abbrev->size += spec->form.size;
}

/* There is room for ATTRIBUTE_LIMIT more specs. False if that is not enough. */
static bool read_abbrev(struct abbrevs *abbrevs, struct reader *in, struct abbrev *abbrev)
{
	struct attribute_spec *specs = abbrevs->specs.items;
	bool has_code = false;
	uint64_t name = read_uleb_fast(in), form;

	abbrev->tag = (uint16_t)MIN(name, UINT16_MAX);
	abbrev->has_children = read_u8_fast(in);
	while (name = read_uleb_fast(in), form = read_uleb_fast(in), name || form) {
		struct attribute_spec spec = { form == FORM_IMPLICIT_CONST ? read_sleb(in) : 1,
					       (uint16_t)MIN(name, UINT16_MAX),
					       form_of(form, abbrevs->encoding) };

		if (abbrev->spec_count++ == ATTRIBUTE_LIMIT)
			return false;
		specs[abbrevs->specs.count++] = spec;
		has_code |= name == AT_LOW_PC || name == AT_RANGES;
		note_size(abbrev, &spec);
	}
	abbrev->traits = TRAIT_ANY | traits_of(abbrev, has_code);
	return true;
}

static enum abbrevs_status read_all(struct abbrevs *abbrevs, struct reader *in)
{
	uint64_t code, previous = 0;
	bool ordered = true;

	while ((code = read_uleb_fast(in))) {
		struct abbrev *abbrev;

		if (!array_reserve(&abbrevs->list, 1, sizeof(*abbrev)) ||
		    !array_reserve(&abbrevs->specs, ATTRIBUTE_LIMIT, sizeof(struct attribute_spec)))
			return ABBREVS_NO_MEMORY;
		abbrev = (struct abbrev *)abbrevs->list.items + abbrevs->list.count++;
		*abbrev = (struct abbrev){ .code = code,
					   .first_spec = abbrevs->specs.count,
					   .sibling_at = NOT_FIXED };
		if (!read_abbrev(abbrevs, in, abbrev))
			return ABBREVS_DAMAGED;
		ordered &= code > previous;
		previous = code;
	}
	if (!ordered)
		sort(abbrevs->list.items, abbrevs->list.count, sizeof(struct abbrev), sort_by_u64,
		     NULL);
	return reader_ok(in) ? ABBREVS_OK : ABBREVS_UNFINISHED;
}

enum abbrevs_status abbrevs_parse(struct abbrevs *abbrevs, struct reader in)
{
	enum abbrevs_status status;

	abbrevs->list.count = abbrevs->specs.count = 0;
	status = read_all(abbrevs, &in);
	if (status)
		abbrevs->list.count = 0;
	return status;
}

const struct abbrev *abbrevs_search(const struct abbrevs *abbrevs, uint64_t code)
{
	const struct abbrev *list = abbrevs->list.items;
	size_t index = search_u64(list, abbrevs->list.count, sizeof(*list), code);

	return index < abbrevs->list.count && list[index].code == code ? &list[index] : NULL;
}

bool abbrev_has(const struct abbrevs *abbrevs, const struct abbrev *abbrev, uint32_t attribute)
{
	const struct attribute_spec *specs = abbrevs->specs.items;

	for (uint32_t i = 0; i < abbrev->spec_count; i++)
		if (specs[abbrev->first_spec + i].name == attribute)
			return true;
	return false;
}

void abbrevs_free(struct abbrevs *abbrevs)
{
	array_free(&abbrevs->list);
	array_free(&abbrevs->specs);
}
