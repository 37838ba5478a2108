/* A unit's abbreviations, digested so that entries of no interest can be passed over quickly. */
#ifndef DWARF_ABBREV_H
#define DWARF_ABBREV_H

#include "base/array.h"
#include "dwarf/form.h"

/* Why a search might stop at an entry. */
enum trait {
	TRAIT_FUNCTION = 1, /* any subprogram, even a declaration */
	TRAIT_FUNCTION_CODE = 2, /* one that has addresses */
	TRAIT_INLINED = 4,
	/* These only for entries with children: */
	TRAIT_FUNCTION_BODY = 8,
	TRAIT_BLOCK = 16,
	TRAIT_NAMESPACE = 32,
	TRAIT_CLASS = 64,
	TRAIT_ANY = 128,
};

enum {
	NOT_FIXED = UINT16_MAX,
	ATTRIBUTE_LIMIT = 128,
	USUAL_FORMS = FORM_IMPLICIT_CONST + 1
};

struct attribute_spec {
	int64_t constant; /* the value, where it takes no bytes */
	uint16_t name;
	struct form form;
};

struct abbrev {
	uint64_t code;
	uint32_t first_spec;
	uint16_t tag;
	uint16_t size; /* of its attributes, or NOT_FIXED */
	uint16_t sibling_at; /* the offset among them of a four-byte sibling, or NOT_FIXED */
	uint8_t spec_count, traits;
	bool has_children;
	bool has_known_end; /* by its sibling, or by its size if it has no children */
};

/* A zeroed struct is empty. */
struct abbrevs {
	struct array list, specs; /* of struct abbrev by code, and of struct attribute_spec */
	uint64_t offset;
	struct encoding encoding;
	struct form forms[USUAL_FORMS]; /* by code, in that encoding */
};

enum abbrevs_status {
	ABBREVS_OK,
	ABBREVS_UNFINISHED, /* the data ended first */
	ABBREVS_DAMAGED,
	ABBREVS_NO_MEMORY
};

/* Replaces the table by the one at IN, for its `encoding`. On failure it is empty. */
enum abbrevs_status abbrevs_parse(struct abbrevs *abbrevs, struct reader in);

const struct abbrev *abbrevs_search(const struct abbrevs *abbrevs, uint64_t code);

/* NULL if there is no such code. */
HOT_INLINE const struct abbrev *abbrevs_find(const struct abbrevs *abbrevs, uint64_t code)
{
	const struct abbrev *list = abbrevs->list.items;

	if (code - 1 < abbrevs->list.count && list[code - 1].code == code)
		return &list[code - 1];
	return abbrevs_search(abbrevs, code);
}

bool abbrev_has(const struct abbrevs *abbrevs, const struct abbrev *abbrev, uint32_t attribute);

void abbrevs_free(struct abbrevs *abbrevs);

#endif
