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

/* An attribute's name and form, which nearly always take a byte each. False at the end. */
HOT_INLINE bool read_pair(struct reader *in, uint64_t *name, uint64_t *form)
{
	const uint8_t *bytes = reader_left(in) >= 2 ? in->data + in->position : NULL;

	if (bytes && (bytes[0] | bytes[1]) < 0x80) {
		*name = bytes[0];
		*form = bytes[1];
		in->position += 2;
	} else {
		*name = read_uleb(in);
		*form = read_uleb(in);
	}
	return *name || *form;
}

/* There is room for ATTRIBUTE_LIMIT more specs. False if that is not enough. */
static bool read_abbrev(struct abbrevs *abbrevs, struct reader *in, struct abbrev *abbrev)
{
	struct attribute_spec *specs =
		(struct attribute_spec *)abbrevs->specs.items + abbrev->first_spec;
	uint32_t count = 0, size = 0, sibling_at = NOT_FIXED;
	uint64_t name = read_uleb_fast(in), form;
	bool has_code = false;

	abbrev->tag = (uint16_t)MIN(name, UINT16_MAX);
	abbrev->has_children = read_u8_fast(in);
	while (read_pair(in, &name, &form)) {
		struct attribute_spec spec = { form == FORM_IMPLICIT_CONST ? read_sleb(in) : 1,
					       (uint16_t)MIN(name, UINT16_MAX),
					       form < USUAL_FORMS
						       ? abbrevs->forms[form]
						       : form_of(form, abbrevs->encoding) };

		if (count == ATTRIBUTE_LIMIT)
			return false;
		specs[count++] = spec;
		has_code |= (name == AT_LOW_PC) | (name == AT_RANGES);
		if (name == AT_SIBLING && spec.form.kind == VALUE_UNIT_REFERENCE &&
		    spec.form.size == 4 && abbrev->has_children)
			sibling_at = size;
		size += spec.form.size > LARGEST_FIXED_FORM ? NOT_FIXED : spec.form.size;
	}
	abbrevs->specs.count += count;
	abbrev->spec_count = (uint8_t)count;
	abbrev->size = (uint16_t)MIN(size, NOT_FIXED);
	abbrev->sibling_at = (uint16_t)MIN(sibling_at, NOT_FIXED);
	abbrev->has_known_end = (abbrev->has_children ? sibling_at : size) < NOT_FIXED;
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
		*abbrev = (struct abbrev){ .code = code, .first_spec = abbrevs->specs.count };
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
	for (uint32_t i = 0; i < USUAL_FORMS; i++)
		abbrevs->forms[i] = form_of(i, abbrevs->encoding);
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
