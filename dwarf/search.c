/*
 * Copies and clones have no names; they refer to an entry that does. So a unit can hold one only
 * if it has such an entry or refers to other units. A quick look, which passes over all types and
 * bodies, finds those units, and only they are read in full.
 */
#include "dwarf/search.h"

#include <string.h>

#include "base/sort.h"
#include "base/source_file.h"
#include "base/text.h"
#include "dwarf/constants.h"
#include "dwarf/index.h"

struct seeker {
	const struct search *search;
	struct scopes scopes;
	struct name_index index;
	bool is_glob;
	bool is_thorough; /* the second try, which also looks for functions nested in C functions */
	enum search_result result;
};

static bool is_name(const struct seeker *seeker, const char *name)
{
	const char *wanted = seeker->search->function;

	if (!name)
		return false;
	return seeker->is_glob ? scopes_afford(&seeker->scopes, name) && glob_matches(wanted, name)
			       : *name == *wanted && !strcmp(name, wanted);
}

/* In C a declaration leads to no code, and most entries for functions are declarations. */
static bool has_name(struct seeker *seeker, struct walk *walk)
{
	const struct unit *unit = walk->unit;
	const struct search *search = seeker->search;
	struct value value;

	if (unit->is_c && abbrev_has(&unit->abbrevs, walk->abbrev, AT_DECLARATION))
		return false;
	for (uint32_t attribute; (attribute = walk_attribute(walk, &value));) {
		const char *name;

		if (attribute != AT_NAME && attribute != AT_LINKAGE_NAME &&
		    attribute != AT_MIPS_LINKAGE_NAME)
			continue;
		name = unit_string(unit, value);
		if (is_name(seeker, name))
			return true;
		if (seeker->is_thorough && search->offer && name && attribute == AT_NAME &&
		    scopes_afford(&seeker->scopes, name))
			search->offer(search->context, name);
		if (attribute == AT_NAME && unit->is_c && !seeker->is_thorough)
			break;
	}
	return false;
}

static bool names_function(struct seeker *seeker, const struct unit *unit)
{
	uint32_t entered = unit->is_c ? 0 : TRAIT_NAMESPACE | TRAIT_CLASS;
	struct walk walk;

	if (entered || seeker->is_thorough)
		entered |= TRAIT_FUNCTION_BODY | TRAIT_BLOCK;
	walk_start(&walk, unit, unit->root);
	walk_find(&walk, TRAIT_ANY);
	while (walk_find(&walk, TRAIT_FUNCTION | entered)) {
		if ((walk.abbrev->traits & TRAIT_FUNCTION) && has_name(seeker, &walk)) {
			seeker->result = MAX(seeker->result, SEARCH_NO_CODE);
			return true;
		}
		if (!(walk.abbrev->traits & entered))
			walk_over(&walk);
	}
	return false;
}

static bool is_wanted(struct seeker *seeker, const struct code_scope *scope)
{
	const char *file = seeker->search->file;

	if (!is_name(seeker, die_string(scope->origin, AT_NAME)) &&
	    !is_name(seeker, die_string(scope->origin, AT_LINKAGE_NAME)))
		return false;
	seeker->result = MAX(seeker->result, SEARCH_OTHER_FILE);
	return !file || source_file_same_tail(scope_file(&seeker->scopes, scope), file);
}

struct by_origin {
	uint64_t offset;
	struct code_scope *scope;
};

/* In order of their origins, so that each origin and each other unit is read once. */
static bool mark_copies(struct seeker *seeker)
{
	struct scopes *scopes = &seeker->scopes;
	struct by_origin *order = arena_array(&scopes->arena, scopes->count, sizeof(*order));
	const struct code_scope *before = NULL;
	uint32_t count = 0;
	bool any = false;

	if (!order && scopes->count)
		dwarf_note(scopes->unit->dwarf, TROUBLE_NO_MEMORY);
	for (struct code_scope *scope = scopes->first; order && scope; scope = scope->next)
		order[count++] = (struct by_origin){ scope->origin.offset, scope };
	sort(order, count, sizeof(*order), sort_by_u64, NULL);
	for (uint32_t i = 0; i < count; i++) {
		struct code_scope *scope = order[i].scope;

		scope->is_wanted = before && die_is(before->origin, scope->origin)
					   ? before->is_wanted
					   : is_wanted(seeker, scope);
		any |= scope->is_wanted;
		before = scope;
	}
	return any;
}

static bool uses_file(struct scopes *scopes, const char *file)
{
	for (uint32_t number = 0;; number++) {
		const char *path = scopes_file(scopes, number);

		if (path ? source_file_same_tail(path, file) : number != 0)
			return path != NULL;
	}
}

static void search_unit(struct seeker *seeker)
{
	const struct search *search = seeker->search;
	struct scopes *scopes = &seeker->scopes;

	if (search->function
		    ? !names_function(seeker, scopes->unit) && !unit_refers_outside(scopes->unit)
		    : !uses_file(scopes, search->file))
		return;
	scopes_read(scopes);
	if (search->function && !mark_copies(seeker))
		return;
	seeker->result = SEARCH_FOUND;
	search->take(search->context, scopes);
}

static void search_units(struct seeker *seeker, struct dwarf *dwarf)
{
	struct unit *unit;

	for (uint64_t offset = 0;
	     (unit = unit_at(dwarf, index_skip(&seeker->index, dwarf, offset)));) {
		offset = unit->end;
		if (!unit->bytes.size)
			continue;
		scopes_open(&seeker->scopes, unit);
		search_unit(seeker);
		scopes_close(&seeker->scopes);
	}
}

enum search_result dwarf_search(struct dwarf *dwarf, const struct search *search)
{
	struct seeker seeker = { search, .is_glob = search->function && is_glob(search->function) };

	dwarf->work = 0;
	if (search->function && !seeker.is_glob)
		index_consult(&seeker.index, dwarf, search->function);
	search_units(&seeker, dwarf);
	array_free(&seeker.index.units);
	seeker.is_thorough = true;
	if (search->function && seeker.result != SEARCH_FOUND)
		search_units(&seeker, dwarf);
	scopes_free(&seeker.scopes);
	return seeker.result;
}
