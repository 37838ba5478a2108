#include <string.h>

#include "base/sort.h"
#include "base/text.h"
#include "cmd/probe/show.h"
#include "elf/demangle.h"
#include "elf/symtab.h"

static int by_name(const void *a, const void *b, const void *context)
{
	(void)context;
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool collect(const struct symtab *table, const char *glob, struct array *names,
		    struct arena *arena)
{
	bool negated = skip_prefix(&glob, "!");
	struct elf_symbol symbol;
	char buffer[NAME_LIMIT];

	for (uint32_t i = 1; symtab_get(table, i, &symbol); i++) {
		const char *name;

		if (!*symbol.name || !symtab_is_code(table, &symbol))
			continue;
		name = demangle(symbol.name, false, buffer);
		if (glob_matches(glob, name) == negated)
			continue;
		name = strcmp(name, symbol.name) ? arena_string(arena, name) : symbol.name;
		if (!name || !array_append(names, &name, 1, sizeof(name)))
			return false;
	}
	return true;
}

bool show_functions(struct binary *binary, const char *glob, struct out *out, struct error *error)
{
	struct array names = { 0 };
	struct arena arena = { 0 };
	struct symtab table;
	const char **list;
	bool ok;

	if (!binary_symbols(binary, &table))
		return fail(error,
			    "%s: has no symbols; give its debug file's folder with --debug-dir DIR",
			    binary->name);
	ok = (collect(&table, glob, &names, &arena) || fail_memory(error)) &&
	     (names.count ||
	      fail(error,
		   "%s: no function symbol matches '%s'; an inlined function has none, but --line finds it",
		   binary->name, glob));
	list = names.items;
	sort(list, names.count, sizeof(*list), by_name, NULL);
	for (uint32_t i = 0; ok && i < names.count; i++)
		if (!i || strcmp(list[i], list[i - 1])) {
			out_name(out, list[i]);
			out_char(out, '\n');
		}
	array_free(&names);
	arena_free(&arena);
	return ok;
}
