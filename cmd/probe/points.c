/* From a place in the source to its points in the code. */
#include <string.h>

#include "base/source_file.h"
#include "base/text.h"
#include "cmd/common/near.h"
#include "cmd/probe/place.h"
#include "dwarf/constants.h"
#include "dwarf/lookup.h"
#include "dwarf/search.h"
#include "dwarf/statements.h"

struct finder {
	const struct probe_place *place;
	point_taker *take;
	void *context;
	bool has_given;
	struct array statements;
	struct near_names near;
	char alias[1024];
};

static void give(struct finder *finder, const struct point *point)
{
	finder->has_given = true;
	finder->take(finder->context, point);
}

static uint32_t line_of(const struct code_scope *scope)
{
	return (uint32_t)die_number(scope->origin, AT_DECL_LINE);
}

/* gcc may split a part off a function and then inline it there again. That is no new call. */
static bool is_own_part(const struct code_scope *scope)
{
	return scope->parent && scope->parent->is_wanted && scope->call_line == line_of(scope) &&
	       scope->call_line == line_of(scope->parent);
}

static bool holds(const struct code_scope *scope, uint64_t address)
{
	struct walk walk;

	return die_visit(scope->die, &walk) && scope_holds(&walk, address);
}

static void take_entry(struct finder *finder, struct scopes *scopes, const struct code_scope *scope)
{
	const struct probe_place *place = finder->place;
	struct point point = { scope->entry + place->offset, scope, .line = line_of(scope),
			       .is_own = !scope->parent, .scopes = scopes };

	if (is_own_part(scope) || (place->offset && !holds(scope_function(scope), point.address)))
		return;
	if (place->function)
		point.function_line = point.line;
	else if (point.line < place->first || point.line > place->last)
		return;
	point.path = scope_file(scopes, scope);
	if (place->function || source_file_same_tail(point.path, place->file))
		give(finder, &point);
}

/* Of the scopes around a statement, the one whose definition comes last before its line. */
static const struct code_scope *owner_of(struct scopes *scopes, const struct statement *statement)
{
	const struct code_scope *best = NULL;
	uint32_t best_line = 0;

	for (const struct code_scope *scope = statement->scope; scope; scope = scope->parent) {
		uint32_t line = line_of(scope);

		if (line <= statement->line &&
		    (!best || line > best_line ||
		     (line == best_line && scope->is_wanted && !best->is_wanted)) &&
		    source_file_same_tail(scope_file(scopes, scope), statement->path)) {
			best = scope;
			best_line = line;
		}
	}
	return best;
}

/* True if the address has passed to an inlined call that is made on another line. */
static bool is_in_other_call(const struct statement *statement, const struct code_scope *owner)
{
	for (const struct code_scope *call = statement->scope; call != owner; call = call->parent)
		if (call->call_line == statement->line &&
		    (call == statement->scope || call->entry == statement->address))
			return false;
	return statement->scope != owner;
}

/* Gives the statements in SPAN; if FUNCTION_LINE is not 0, only those of the function there. */
static void take_statements(struct finder *finder, struct scopes *scopes, struct line_span span,
			    uint32_t function_line)
{
	statements_find(scopes, span, &finder->statements);
	for (uint32_t i = 0; i < finder->statements.count; i++) {
		const struct statement *statement =
			(struct statement *)finder->statements.items + i;
		const struct code_scope *owner = owner_of(scopes, statement);
		struct point point = { statement->address,	owner ? owner : statement->scope,
				       statement->path,		statement->line,
				       function_line,		statement->is_first,
				       !statement->starts_line, scopes };

		if (point.scope && (!function_line || (owner && owner->is_wanted &&
						       line_of(owner) == function_line))) {
			point.is_own &= point.address != scope_function(point.scope)->entry &&
					!(function_line && is_in_other_call(statement, owner));
			give(finder, &point);
		}
	}
}

static uint32_t add_lines(uint32_t a, uint32_t b)
{
	return a > NO_LINE - b ? NO_LINE : a + b;
}

/* True if a copy before SCOPE has the same origin, so its lines have been given. */
static bool is_repeat(const struct scopes *scopes, const struct code_scope *scope)
{
	const struct code_scope *other = scopes->first;

	while (!other->is_wanted || !die_is(other->origin, scope->origin))
		other = other->next;
	return other != scope;
}

static void take_unit(void *context, struct scopes *scopes)
{
	struct finder *finder = context;
	const struct probe_place *place = finder->place;

	if (!place->function)
		take_statements(finder, scopes,
				(struct line_span){ place->file, place->first, place->last }, 0);
	for (const struct code_scope *scope = scopes->first; scope; scope = scope->next) {
		uint32_t line;

		if (!place->function || (scope->is_wanted && !place->first))
			take_entry(finder, scopes, scope);
		if (!scope->is_wanted || !place->has_lines || !place->last ||
		    is_repeat(scopes, scope) || !(line = line_of(scope)))
			continue;
		take_statements(finder, scopes,
				(struct line_span){ scope_file(scopes, scope),
						    add_lines(line, place->first),
						    add_lines(line, place->last) },
				line);
	}
}

static void offer_name(void *context, const char *name)
{
	near_offer(&((struct finder *)context)->near, name);
}

static void take_alias(void *context, uint32_t index, const struct dwarf_answer *answer)
{
	struct finder *finder = context;
	const char *name = answer->frames[answer->count - 1].function;

	(void)index;
	if (name)
		text_format(finder->alias, sizeof(finder->alias), "%s", name);
}

/* A symbol may be another name for a function, as most of the C library's are. */
static bool find_alias(struct finder *finder, struct binary *binary)
{
	uint64_t address;

	if (!binary_find_symbol(binary, finder->place->function, &address))
		return false;
	dwarf_lookup(binary->debug->reader,
		     &(struct dwarf_request){ &address, 1, true, take_alias, finder });
	return true;
}

bool place_find(const struct probe_place *place, struct binary *binary, point_taker *take,
		void *context, struct error *error)
{
	struct finder finder = { place, take, context, .near.wanted = place->function };
	struct search search = { place->function, place->file, take_unit, offer_name, &finder };
	enum search_result result = dwarf_search(binary->debug->reader, &search);
	bool is_symbol = result <= SEARCH_NO_CODE && place->function && find_alias(&finder, binary);
	char hint[400];

	search.function = finder.alias;
	if (*finder.alias)
		result = dwarf_search(binary->debug->reader, &search);
	array_free(&finder.statements);
	if (result == SEARCH_FOUND)
		return finder.has_given ||
		       fail(error,
			    "%s: has no code at %s; `--line %s` shows the lines that have some",
			    binary->name, place->text,
			    place->function ? place->function : place->file);
	if (!place->function)
		return fail(
			error,
			"%s: no code is from a file whose path ends in %s; give fewer of its folders",
			binary->name, place->file);
	if (result == SEARCH_OTHER_FILE)
		return fail(error, "%s: %s is not defined in %s; `--line %s` shows where it is",
			    binary->name, place->function, place->file, place->function);
	if (is_symbol && result == SEARCH_UNKNOWN)
		return fail(
			error,
			"%s: %s is a symbol, but no function with debug information; if it is C, build it with -g",
			binary->name, place->function);
	if (is_symbol)
		return fail(
			error,
			"%s: the debug information of %s has no code, as when it is merged with an equal function; try a caller",
			binary->name, place->function);
	if (result == SEARCH_NO_CODE)
		return fail(error, "%s: the compiler or linker left no code of %s; try a caller",
			    binary->name, place->function);
	near_describe(&finder.near, "--funcs lists those that there are", hint, sizeof(hint));
	return fail(error, "%s: has no function %s; %s", binary->name, place->function, hint);
}
