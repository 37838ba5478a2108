#include "dwarf/visit.h"

#include <string.h>

#include "base/sort.h"
#include "dwarf/constants.h"
#include "dwarf/die.h"
#include "dwarf/split.h"

enum {
	NAME_LENGTH_LIMIT = 16 << 10
};

/* A function, or a call inlined in one, that holds a wanted address. */
struct scope {
	struct die named; /* the entry to ask for its name */
	const char *name;
	uint32_t parent; /* from 1; 0 for a function */
	uint32_t function; /* the outermost scope around it, or itself */
	uint32_t nesting;
	int32_t depth; /* of its entry */
	uint32_t call_file, call_line;
};

static struct scope *scope_at(const struct visit *visit, uint32_t number)
{
	return (struct scope *)visit->scopes.items + number - 1;
}

static uint32_t first_from(const struct visit *visit, uint64_t address)
{
	return (uint32_t)search_u64(visit->wanted.items, visit->wanted.count, sizeof(struct wanted),
				    address);
}

/* Of rows at one address, the last holds. Of sequences that overlap, the first does. */
static void find_lines(struct visit *visit)
{
	struct wanted *wanted = visit->wanted.items;
	struct line_table *table = &visit->lines;
	uint32_t count = visit->wanted.count, left = count, next = count;

	while (left && line_advance(table, next < count ? wanted[next].address : UINT64_MAX)) {
		uint32_t first = next;

		for (;
		     table->has_before && next < count && wanted[next].address < table->row.address;
		     next++) {
			if (wanted[next].has_line || wanted[next].address < table->before.address)
				continue;
			wanted[next].has_line = true;
			wanted[next].file = table->before.file;
			wanted[next].line = table->before.line;
			wanted[next].discriminator = table->before.discriminator;
			left--;
		}
		if (!dwarf_spend(table->unit->dwarf, next - first))
			break;
		next = first_from(visit, table->row.address);
	}
}

static void read_scope(struct walk *walk, struct scope *scope, struct extent *extent)
{
	struct value value;

	scope->named = die_of(walk);
	scope->depth = walk->depth;
	for (uint32_t name; (name = walk_attribute(walk, &value));)
		if (name == AT_CALL_FILE)
			scope->call_file = (uint32_t)value.number;
		else if (name == AT_CALL_LINE)
			scope->call_line = (uint32_t)value.number;
		else if (name == AT_ABSTRACT_ORIGIN && scope->parent)
			scope->named = die_referred(walk->unit, value);
		else
			extent_take(extent, name, value);
}

/* An address keeps the first function that claims it, and moves only to calls inlined there. */
static bool claim_addresses(struct visit *visit, const struct scope *scope, struct range range,
			    uint32_t *left)
{
	struct wanted *wanted = visit->wanted.items;
	uint32_t number = visit->scopes.count + 1, first = first_from(visit, range.start), i;
	bool any = false;

	for (i = first; i < visit->wanted.count && wanted[i].address < range.end; i++) {
		if (scope->parent
			    ? !wanted[i].scope || wanted[i].scope == number ||
				      scope_at(visit, wanted[i].scope)->function != scope->function
			    : wanted[i].scope != 0)
			continue;
		if (!scope->parent) {
			wanted[i].start = range.start;
			--*left;
		}
		wanted[i].scope = number;
		any = true;
	}
	dwarf_spend(visit->lines.unit->dwarf, i - first);
	return any;
}

/* Adds the scope that the walk has stopped at, if it holds any wanted address. */
static bool try_scope(struct visit *visit, struct walk *walk, uint32_t parent, uint32_t *left)
{
	struct scope scope = { .parent = parent, .function = visit->scopes.count + 1 };
	struct extent extent = { 0 };
	struct ranges ranges;
	struct range range;
	bool any = false;

	if (parent) {
		scope.function = scope_at(visit, parent)->function;
		scope.nesting = scope_at(visit, parent)->nesting + 1;
	}
	if (scope.nesting == INLINE_LIMIT)
		return false;
	if (!array_reserve(&visit->scopes, 1, sizeof(scope))) {
		dwarf_note(walk->unit->dwarf, TROUBLE_NO_MEMORY);
		return false;
	}
	read_scope(walk, &scope, &extent);
	for (ranges_start(&ranges, walk->unit, &extent); ranges_read(&ranges, &range);)
		any |= claim_addresses(visit, &scope, range, left);
	return any && array_append(&visit->scopes, &scope, 1, sizeof(scope));
}

/* The walk has stopped at a function that holds wanted addresses, and is taken past it. */
static void find_inlined(struct visit *visit, struct walk *walk, uint32_t function)
{
	struct walk inside = *walk;
	uint32_t current = function;

	if (!walk->abbrev->has_children)
		return;
	/* Counted from here, the walk ends with the function's last child. */
	inside.depth = -1;
	while (walk_find(&inside, TRAIT_INLINED | TRAIT_BLOCK)) {
		while (current != function && scope_at(visit, current)->depth >= inside.depth)
			current = scope_at(visit, current)->parent;
		if (inside.abbrev->traits & TRAIT_BLOCK)
			continue;
		if (try_scope(visit, &inside, current, NULL))
			current = visit->scopes.count;
		else
			walk_over(&inside);
	}
	dwarf_spend(walk->unit->dwarf, inside.in.position - walk->in.position);
}

/* Looks at functions with code, and goes into the entries that have any of the traits ENTERED. */
static void find_functions(struct visit *visit, const struct unit *unit, uint32_t entered,
			   uint32_t *left)
{
	struct walk walk;

	walk_start(&walk, unit, unit->root);
	if (!walk_find(&walk, TRAIT_ANY))
		return;
	while (*left && walk_find(&walk, TRAIT_FUNCTION_CODE | entered)) {
		if ((walk.abbrev->traits & TRAIT_FUNCTION_CODE) && try_scope(visit, &walk, 0, left))
			find_inlined(visit, &walk, visit->scopes.count);
		if (!(walk.abbrev->traits & entered))
			walk_over(&walk);
	}
}

static int by_entry(const void *left, const void *right, const void *visit)
{
	const struct die *a = &scope_at(visit, *(const uint32_t *)left)->named;
	const struct die *b = &scope_at(visit, *(const uint32_t *)right)->named;

	return COMPARE(a->offset, b->offset);
}

/* In order of their entries, so that each other unit is read once. False without memory. */
static bool find_names(struct visit *visit)
{
	uint32_t *order = arena_array(&visit->arena, visit->scopes.count, sizeof(*order));

	if (!order)
		return !visit->scopes.count;
	for (uint32_t i = 0; i < visit->scopes.count; i++)
		order[i] = i + 1;
	sort(order, visit->scopes.count, sizeof(*order), by_entry, visit);
	for (uint32_t i = 0; i < visit->scopes.count; i++) {
		struct scope *scope = scope_at(visit, order[i]);
		const struct scope *before = scope_at(visit, order[i ? i - 1 : 0]);
		const char *name;

		if (i && before->named.offset == scope->named.offset &&
		    before->named.dwarf == scope->named.dwarf) {
			scope->name = before->name;
		} else if ((name = die_symbol_name(scope->named))) {
			size_t length = strnlen(name, NAME_LENGTH_LIMIT);

			dwarf_spend(scope->named.dwarf, KEPT_BYTE_COST * length);
			if (!(scope->name = arena_copy(&visit->arena, name, length)))
				return false;
		}
	}
	return true;
}

/* Most functions lie at the top or in namespaces. Those in classes or others cost a second look. */
static void find_scopes(struct visit *visit, struct unit *skeleton)
{
	struct unit *unit = unit_with_entries(skeleton);
	uint32_t nests = TRAIT_NAMESPACE | TRAIT_FUNCTION_BODY | TRAIT_BLOCK;
	uint32_t left = visit->wanted.count;

	unit->dwarf->pinned = unit;
	visit->is_c = unit->is_c;
	find_functions(visit, unit, TRAIT_NAMESPACE, &left);
	if (left)
		find_functions(visit, unit,
			       unit->is_c ? nests : nests | TRAIT_CLASS | TRAIT_INLINED, &left);
	if (!find_names(visit))
		dwarf_note(unit->dwarf, TROUBLE_NO_MEMORY);
}

static void answer(struct visit *visit, struct wanted *wanted, const struct dwarf_request *request)
{
	struct dwarf_frame frames[INLINE_LIMIT];
	struct dwarf_answer answer = { frames, 1, wanted->start, visit->is_c };

	frames[0] = (struct dwarf_frame){ NULL, NULL, wanted->line, wanted->discriminator };
	if (wanted->has_line)
		frames[0].file = line_file(&visit->lines, wanted->file, &visit->arena);
	for (uint32_t number = wanted->scope; number;) {
		const struct scope *scope = scope_at(visit, number);

		frames[answer.count - 1].function = scope->name;
		number = scope->parent;
		if (number)
			frames[answer.count++] = (struct dwarf_frame){
				NULL, line_file(&visit->lines, scope->call_file, &visit->arena),
				scope->call_line, 0
			};
	}
	/* Past the limit, any of the frames may be missing. */
	if (!dwarf_spend(visit->lines.unit->dwarf, 0))
		return;
	wanted->answered = true;
	request->take(request->context, wanted->index, &answer);
}

void visit_unit(struct visit *visit, struct unit *unit, const struct dwarf_request *request)
{
	struct wanted *wanted = visit->wanted.items;

	sort(wanted, visit->wanted.count, sizeof(*wanted), sort_by_u64, NULL);
	unit->dwarf->pinned = unit;
	visit->scopes.count = 0;
	if (line_open(&visit->lines, unit))
		find_lines(visit);
	if (request->functions)
		find_scopes(visit, unit);
	for (uint32_t i = 0; i < visit->wanted.count; i++)
		if (wanted[i].has_line || wanted[i].scope)
			answer(visit, &wanted[i], request);
	unit->dwarf->pinned = NULL;
	arena_free(&visit->arena);
}

void visit_free(struct visit *visit)
{
	array_free(&visit->wanted);
	array_free(&visit->scopes);
	line_free(&visit->lines);
}
