#include "dwarf/statements.h"

#include "base/sort.h"
#include "base/source_file.h"

static void add(struct scopes *scopes, const struct line_span *span, uint32_t file,
		struct statement statement, struct array *statements)
{
	if (statement.line < span->first || statement.line > span->last || !statement.line)
		return;
	statement.path = scopes_file(scopes, file);
	if (statement.path && source_file_same_tail(statement.path, span->file) &&
	    !array_append(statements, &statement, 1, sizeof(statement)))
		dwarf_note(scopes->unit->dwarf, TROUBLE_NO_MEMORY);
}

static void add_rows(struct scopes *scopes, const struct line_span *span, struct array *statements)
{
	struct line_table *table = &scopes->other_lines;
	const struct line_row *row = &table->row;
	struct line_row previous = { .address = NO_OFFSET };

	line_open(table, scopes->skeleton);
	while (line_advance(table, 0)) {
		if (!row->is_statement || table->at_sequence_end)
			continue;
		add(scopes, span, row->file,
		    (struct statement){ row->address, .line = row->line,
					.is_first = row->address != previous.address,
					.starts_line = row->line != previous.line ||
						       row->file != previous.file },
		    statements);
		previous = *row;
	}
}

/* Of functions that the linker folded into one, the first keeps the address. */
static void claim(const struct code_scope *scope, struct array *statements)
{
	struct statement *list = statements->items;
	struct ranges ranges;
	struct range range;
	struct walk walk;

	if (!die_visit(scope->die, &walk))
		return;
	for (scope_ranges(&ranges, &walk); ranges_read(&ranges, &range);) {
		size_t first = search_u64(list, statements->count, sizeof(*list), range.start), i;

		for (i = first; i < statements->count && list[i].address < range.end; i++)
			if (list[i].scope == scope->parent)
				list[i].scope = scope;
		dwarf_spend(scope->die.dwarf, i - first);
	}
}

void statements_find(struct scopes *scopes, struct line_span span, struct array *statements)
{
	statements->count = 0;
	add_rows(scopes, &span, statements);
	for (const struct code_scope *scope = scopes->first; scope; scope = scope->next)
		add(scopes, &span, scope->call_file,
		    (struct statement){ scope->entry, .line = scope->call_line }, statements);
	sort(statements->items, statements->count, sizeof(struct statement), sort_by_u64, NULL);
	for (const struct code_scope *scope = scopes->first; scope && statements->count;
	     scope = scope->next)
		claim(scope, statements);
}

uint64_t statement_after(struct scopes *scopes, uint64_t address)
{
	struct line_table *table = &scopes->other_lines;

	line_open(table, scopes->skeleton);
	while (line_advance(table, address))
		if (table->has_before && table->before.address <= address &&
		    table->row.address > address && !table->at_sequence_end)
			return table->row.address;
	return address;
}
