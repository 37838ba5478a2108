#include "elf/symbols.h"

#include <string.h>

#include "base/text.h"
#include "elf/go/go.h"
#include "elf/plt.h"

/* Any number of symbols can share one long name. This is how much of them is read, on average. */
enum {
	NAME_BYTES_PER_SYMBOL = 1024,
	NAME_BYTES_FLOOR = 64 << 20
};

/* How far a symbol without a size can reach. */
static uint64_t label_end(const struct symtab *table, const struct elf_symbol *symbol)
{
	struct section section;

	/* In a stripped file, the next function may be one whose symbol is gone. */
	if (!table->complete || !image_section(table->image, symbol->section, &section))
		return symbol->address + 1;
	return section.header.sh_addr + section.header.sh_size;
}

/* Where a stub for floating-point arguments has taken a MIPS16 function's name, it has these. */
static const char *own_name(const struct elf_symbol *symbol)
{
	static const char *const prefixes[] = { ".mips16.", "__fn_local_" };

	for (size_t i = 0; symbol->is_compact && i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(symbol->name, prefixes[i]) && symbol->name[strlen(prefixes[i])])
			return symbol->name + strlen(prefixes[i]);
	return symbol->name;
}

static void offer_code_symbols(const struct symtab *table, struct nearest *nearest)
{
	int64_t left = NAME_BYTES_FLOOR + (int64_t)table->count * NAME_BYTES_PER_SYMBOL;
	struct elf_symbol symbol;

	for (uint32_t i = 1; left > 0 && symtab_get(table, i, &symbol); i++) {
		struct candidate candidate = { symbol.address, symbol.address + symbol.size,
					       own_name(&symbol), 0, symbol.size != 0 };

		if (!nearest_wants(nearest, candidate.start, candidate.end) ||
		    !symtab_is_code(table, &symbol) || !*symbol.name)
			continue;
		left -= (int64_t)strlen(symbol.name);
		if (!candidate.sized)
			candidate.end = label_end(table, &symbol);
		candidate.demerits =
			name_demerits(candidate.name) +
			(symbol.binding == STB_LOCAL ? DEMERIT_LOCAL : 0) +
			(symbol.binding == STB_WEAK ? DEMERIT_WEAK : 0) +
			(symtab_is_outdated(table, i, symbol.name) ? DEMERIT_OUTDATED : 0);
		nearest_offer(nearest, &candidate);
	}
}

/* The tables that a file's names come from. */
struct tables {
	struct symtab items[2];
	uint32_t count;
};

static void find_in_tables(const void *context, struct nearest *nearest)
{
	const struct tables *tables = context;

	for (uint32_t i = 0; i < tables->count; i++)
		offer_code_symbols(&tables->items[i], nearest);
	nearest_finish(nearest);
}

void symbols_find(const struct image *file, const struct image *extra, struct nearest *nearest,
		  struct arena *arena)
{
	struct tables tables = { .count = 1 };

	if (!symtab_open(&tables.items[0], file, SHT_SYMTAB)) {
		tables.count = extra && symtab_open(&tables.items[0], extra, SHT_SYMTAB);
		tables.count += symtab_open(&tables.items[tables.count], file, SHT_DYNSYM);
	}
	find_in_tables(&tables, nearest);
	plt_name_stubs(file, nearest, find_in_tables, &tables, arena);
	go_name_rest(file, nearest);
}
