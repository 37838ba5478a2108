#include <string.h>

#include "base/sort.h"
#include "base/strings.h"
#include "cmd/probe/show.h"
#include "dwarf/constants.h"
#include "dwarf/type.h"
#include "dwarf/variables.h"
#include "elf/demangle.h"
#include "elf/symbols.h"

/* One variable at one address. Each address also has a row with no name, which comes first. */
struct row {
	uint64_t address;
	uint32_t type, name;
	/* Only in that first row: */
	uint64_t entry; /* of the function */
	uint32_t function;
};

struct rows {
	struct table table;
	struct strings strings;
	struct bytes text;
	bool failed;
};

static void add_variable(struct rows *rows, uint64_t address, struct die die)
{
	struct row row = { address, .name = strings_add(&rows->strings, die_string(die, AT_NAME)) };

	if (!row.name)
		return;
	bytes_clear(&rows->text);
	type_write(type_of(die), &rows->text);
	row.type =
		strings_add_bytes(&rows->strings, rows->text.array.items, rows->text.array.count);
	rows->failed |= rows->text.failed || !table_get(&rows->table, &row);
}

static void take_point(void *context, const struct point *point)
{
	struct rows *rows = context;
	const struct code_scope *function = scope_function(point->scope);
	struct row *first = table_get(&rows->table, &(struct row){ .address = point->address });
	struct variables variables;
	struct variable variable;

	rows->failed |= !first;
	if (!first)
		return;
	first->entry = function->entry;
	first->function = strings_add(&rows->strings, die_string(function->origin, AT_NAME));
	for (variables_start(&variables, point->scope, point->address);
	     variables_read(&variables, &variable);)
		if (variable.location.kind > LOCATION_UNREACHABLE &&
		    !(variable.location.kind == LOCATION_CONSTANT && variable.moves))
			add_variable(rows, point->address, variable.die);
}

static int by_row(const void *left, const void *right, const void *strings)
{
	const struct row *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->type != b->type)
		return strcmp(strings_get(strings, a->type), strings_get(strings, b->type));
	return strcmp(strings_get(strings, a->name), strings_get(strings, b->name));
}

/* A clone or a cold part goes by its symbol. Among aliases, the function keeps its own name. */
static void write_point(const struct row *row, const char *name, const struct candidate *symbol,
			struct out *out)
{
	uint64_t start = row->entry;
	char buffer[NAME_LIMIT];

	if (symbol->name && (symbol->start != start || strchr(symbol->name, '.') || !*name)) {
		name = demangle(symbol->name, false, buffer);
		start = symbol->start;
	}
	out_string(out, "\t@<");
	out_name(out, name);
	out_printf(out, "%+lld>\n", (long long)(row->address - start));
}

static bool write_rows(const struct rows *rows, struct binary *binary, struct arena *arena,
		       struct out *out)
{
	const struct row *list = rows->table.items;
	uint32_t count = rows->table.count, points = 0;
	uint64_t *addresses = arena_array(arena, count, sizeof(*addresses));
	struct nearest nearest;

	for (uint32_t i = 0; addresses && i < count; i++)
		if (!list[i].name)
			addresses[points++] = list[i].address;
	if (!addresses || !nearest_init(&nearest, addresses, points, arena))
		return false;
	symbols_find(&binary->image, binary_extra_symbols(binary), &nearest, arena);
	for (const struct row *row = list; row < list + count; row++) {
		if (!row->name) {
			write_point(row, strings_get(&rows->strings, row->function), nearest.last++,
				    out);
			if (row + 1 == list + count || !row[1].name)
				out_string(out, "\t\t(No matched variables)\n");
			continue;
		}
		out_string(out, "\t\t");
		out_name(out, strings_get(&rows->strings, row->type));
		out_char(out, '\t');
		out_name(out, strings_get(&rows->strings, row->name));
		out_char(out, '\n');
	}
	return true;
}

bool show_variables(struct binary *binary, const struct probe_place *place, struct out *out,
		    struct error *error)
{
	struct rows rows = { .table = TABLE_OF(struct row, entry) };
	bool ok = place_find(place, binary, take_point, &rows, error);

	if (ok) {
		sort(rows.table.items, rows.table.count, sizeof(struct row), by_row, &rows.strings);
		out_string(out, "Available variables at ");
		out_name(out, place->text);
		out_char(out, '\n');
		ok = (!rows.failed && write_rows(&rows, binary, &rows.strings.arena, out)) ||
		     fail_memory(error);
	}
	table_free(&rows.table);
	strings_free(&rows.strings);
	bytes_free(&rows.text);
	return ok;
}
