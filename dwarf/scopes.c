#include "dwarf/scopes.h"

#include <string.h>

#include "base/source_file.h"
#include "dwarf/constants.h"
#include "dwarf/lookup.h"
#include "dwarf/split.h"

/* Going through text is quicker than reading entries. */
enum {
	TEXT_COST = 32,
	TEXT_DISCOUNT = 4
};

void scopes_open(struct scopes *scopes, struct unit *unit)
{
	unit->dwarf->pinned = scopes->skeleton = unit;
	scopes->unit = unit_with_entries(unit);
	scopes->unit->dwarf->pinned = scopes->unit;
}

/* False if the entry has no code. One that was optimised to nothing may still have its place. */
static bool read_scope(struct walk *walk, struct code_scope *scope)
{
	const struct unit *unit = walk->unit;
	struct value value, entry = { 0 };
	struct extent extent = { 0 };
	struct range first = { 0 };
	struct ranges ranges;

	scope->origin = scope->die = die_of(walk);
	for (uint32_t name; (name = walk_attribute(walk, &value));)
		if (name == AT_CALL_FILE)
			scope->call_file = (uint32_t)value.number;
		else if (name == AT_CALL_LINE)
			scope->call_line = (uint32_t)value.number;
		else if (name == AT_ENTRY_PC)
			entry = value;
		else if (name == AT_ABSTRACT_ORIGIN)
			scope->origin = die_referred(unit, value);
		else
			extent_take(&extent, name, value);
	if (unit_address(unit, entry, &scope->entry))
		return dwarf_is_code(unit->dwarf, scope->entry);
	ranges_start(&ranges, unit, &extent);
	if (!ranges_read(&ranges, &first) &&
	    !(scope->parent && unit_address(unit, extent.low, &first.start)))
		return false;
	scope->entry = first.start + entry.number;
	return dwarf_is_code(unit->dwarf, scope->entry);
}

void scopes_read(struct scopes *scopes)
{
	uint32_t traits = TRAIT_FUNCTION_CODE | TRAIT_FUNCTION_BODY | TRAIT_INLINED | TRAIT_BLOCK |
			  TRAIT_NAMESPACE | (scopes->unit->is_c ? 0 : TRAIT_CLASS);
	struct code_scope *current = NULL, **end = &scopes->first;
	struct walk walk;

	walk_start(&walk, scopes->unit, scopes->unit->root);
	walk_find(&walk, TRAIT_ANY);
	while (walk_find(&walk, traits)) {
		bool is_inlined = walk.abbrev->traits & TRAIT_INLINED;
		struct code_scope scope = { .depth = walk.depth };

		while (current && current->depth >= walk.depth)
			current = current->around;
		scope.around = current;
		scope.parent = is_inlined ? current : NULL;
		if (!(is_inlined ? current != NULL : walk.abbrev->traits & TRAIT_FUNCTION_CODE))
			continue;
		if (walk.depth > 2 * INLINE_LIMIT || !read_scope(&walk, &scope))
			continue;
		current = *end = arena_alloc(&scopes->arena, sizeof(scope));
		if (!current) {
			dwarf_note(walk.unit->dwarf, TROUBLE_NO_MEMORY);
			return;
		}
		*current = scope;
		end = &current->next;
		scopes->count++;
	}
}

struct line_table *scopes_lines(struct scopes *scopes)
{
	if (!scopes->has_lines)
		line_open(&scopes->lines, scopes->skeleton);
	scopes->has_lines = true;
	return &scopes->lines;
}

bool scopes_afford(const struct scopes *scopes, const char *text)
{
	const struct dwarf *dwarf = scopes->skeleton->dwarf;

	return dwarf_spend(dwarf, TEXT_COST) && dwarf_spend(dwarf, strlen(text) / TEXT_DISCOUNT);
}

static const char *tidy_file(struct scopes *scopes, struct line_table *table, uint64_t number)
{
	char *path = line_file(table, number, &scopes->arena);

	if (!path || !scopes_afford(scopes, path))
		return NULL;
	source_file_tidy_path(path);
	return path;
}

const char *scopes_file(struct scopes *scopes, uint64_t number)
{
	return tidy_file(scopes, scopes_lines(scopes), number);
}

const char *scope_file(struct scopes *scopes, const struct code_scope *scope)
{
	struct value number;
	const struct unit *unit = die_attribute(scope->origin, AT_DECL_FILE, &number);
	const char *path = NULL;

	if (unit && (unit == scopes->unit || unit->dwarf->is_split))
		path = scopes_file(scopes, number.number);
	else if (unit && line_open(&scopes->other_lines, unit))
		path = tidy_file(scopes, &scopes->other_lines, number.number);
	return path ? path : "";
}

const struct code_scope *scope_function(const struct code_scope *scope)
{
	while (scope->parent)
		scope = scope->parent;
	return scope;
}

void scope_ranges(struct ranges *ranges, struct walk *walk)
{
	struct extent extent = { 0 };
	struct value value;

	for (uint32_t name; (name = walk_attribute(walk, &value));)
		extent_take(&extent, name, value);
	ranges_start(ranges, walk->unit, &extent);
}

bool scope_holds(struct walk *walk, uint64_t address)
{
	struct ranges ranges;
	struct range range;

	for (scope_ranges(&ranges, walk); ranges_read(&ranges, &range);)
		if (address >= range.start && address < range.end)
			return true;
	return false;
}

void scopes_close(struct scopes *scopes)
{
	scopes->skeleton->dwarf->pinned = NULL;
	scopes->first = NULL;
	scopes->count = 0;
	scopes->has_lines = false;
	arena_free(&scopes->arena);
}

void scopes_free(struct scopes *scopes)
{
	line_free(&scopes->lines);
	line_free(&scopes->other_lines);
}
