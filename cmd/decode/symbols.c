#include "cmd/decode/symbols.h"

#include <string.h>
#include <zlib.h>

#include "base/sort.h"
#include "base/text.h"
#include "elf/kernel/kallsyms.h"
#include "elf/layout.h"

static uint32_t hash_of(const char *name)
{
	return (uint32_t)crc32(0, (const uint8_t *)name, (uInt)strnlen(name, KALLSYMS_TEXT_LIMIT));
}

static void add(struct symbol_list *list, struct listed_symbol symbol)
{
	symbol.hash = hash_of(symbol.name);
	list->failed |= !array_append(&list->symbols, &symbol, 1, sizeof(symbol));
}

static void finish(struct symbol_list *list)
{
	/* A gap in the list would pass for another build, or lend a function its neighbour's code.
	 */
	if (list->failed)
		list->symbols.count = 0;
	sort(list->symbols.items, list->symbols.count, sizeof(struct listed_symbol), sort_by_u64,
	     NULL);
}

static bool is_listed(const struct elf_symbol *symbol)
{
	return symbol->type <= STT_FUNC && *symbol->name && *symbol->name != '$' &&
	       !starts_with(symbol->name, ".L");
}

void symbol_list_from_binary(struct symbol_list *list, struct binary *binary)
{
	struct section section = { 0 };
	struct elf_symbol symbol;
	struct symtab table;

	if (!binary_symbols(binary, &table))
		return;
	for (uint32_t i = 1; symtab_get(&table, i, &symbol); i++) {
		if (!is_listed(&symbol) || (symbol.section != section.index &&
					    !image_section(table.image, symbol.section, &section)))
			continue;
		/* The kernel leaves a linker's veneers out, so they must not end a function. */
		if (symbol.type != STT_FUNC || ends_with(symbol.name, "_veneer"))
			symbol.size = 0;
		if (section.header.sh_flags & SHF_EXECINSTR)
			add(list, (struct listed_symbol){ symbol.address, symbol.name, 0,
							  symbol.section, (uint32_t)symbol.size });
	}
	list->trusted_end = LAYOUT_BASE + layout_trusted_size(&binary->image);
	finish(list);
}

static bool take_entry(void *context, const struct kallsyms_entry *entry)
{
	struct symbol_list *list = context;
	const char *name = "";

	if (kallsyms_is_code(entry) && !list_has("_etext,_einittext", entry->rest))
		name = arena_string(&list->names, entry->rest);
	list->failed |= !name;
	if (name && !entry->tagged)
		add(list, (struct listed_symbol){ .address = entry->address, .name = name });
	return !list->failed;
}

void symbol_list_from_map(struct symbol_list *list, const char *path)
{
	kallsyms_scan(path, take_entry, list);
	finish(list);
}

void symbol_list_free(struct symbol_list *list)
{
	array_free(&list->symbols);
	arena_free(&list->names);
}

/* True if the digits of LOGGED are the first of SIZE, as in a line that was cut. */
static bool is_cut_from(uint64_t logged, uint64_t size)
{
	while (size > logged)
		size >>= 4;
	return size == logged;
}

/* A log gives the distance to the next symbol. Which labels count as one depends on the version. */
static enum symbol_match match_size(const struct symbol_list *list,
				    const struct listed_symbol *symbol, uint64_t size)
{
	const struct listed_symbol *end =
		(const struct listed_symbol *)list->symbols.items + list->symbols.count;

	if (size == symbol->size)
		return MATCH_ONE;
	for (const struct listed_symbol *next = symbol + 1; next < end; next++) {
		uint64_t distance = next->address - symbol->address;

		if (next->section != symbol->section && next->address >= list->trusted_end)
			break;
		if (distance == size)
			return MATCH_ONE;
		if (distance > size || (distance && next->size))
			return is_cut_from(size, distance) ? MATCH_NONE : MATCH_OTHER_SIZE;
	}
	/* The last of a section reaches to wherever the loader put something else. */
	return size >= symbol->size ? MATCH_ONE : MATCH_OTHER_SIZE;
}

static bool fits_address(const struct site *site, const struct boot *boot, uint64_t start)
{
	uint64_t shift = site->address - site->offset - start;

	return boot->knows_shift ? shift == boot->shift : !(shift % SHIFT_UNIT);
}

enum symbol_match symbol_list_match(const struct symbol_list *list, const struct site *site,
				    const struct boot *boot, uint64_t *start)
{
	const struct listed_symbol *symbol = list->symbols.items;
	uint32_t hash = hash_of(site->symbol);
	enum symbol_match best = MATCH_NONE;
	bool is_cut = false;

	for (uint32_t left = list->symbols.count; left--; symbol++) {
		enum symbol_match match;

		if (symbol->hash != hash || strcmp(symbol->name, site->symbol) != 0 ||
		    (boot && !fits_address(site, boot, symbol->address)))
			continue;
		match = match_size(list, symbol, site->size);
		is_cut |= match == MATCH_NONE;
		if (match == MATCH_ONE && best == MATCH_ONE)
			return MATCH_SEVERAL;
		if (match == MATCH_ONE)
			*start = symbol->address;
		best = MAX(best, match);
	}
	return is_cut && best == MATCH_OTHER_SIZE ? MATCH_NONE : best;
}

const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address)
{
	const struct listed_symbol *symbols = list->symbols.items;
	size_t next = search_u64(symbols, list->symbols.count, sizeof(*symbols), address + 1);
	const struct listed_symbol *symbol = next ? &symbols[next - 1] : NULL;

	if (!symbol || !*symbol->name)
		return NULL;
	if (address - symbol->address < symbol->size)
		return symbol;
	return next < list->symbols.count && symbols[next].section == symbol->section ? symbol
										      : NULL;
}

bool symbol_list_has_kaslr(const struct symbol_list *list)
{
	const struct listed_symbol *symbol = list->symbols.items;

	for (uint32_t left = list->symbols.count; left--; symbol++)
		if (ends_with(symbol->name, "kaslr_early_init") ||
		    list_has("kaslr_get_random_long,__pi_get_kaslr_seed,plat_post_relocation",
			     symbol->name))
			return true;
	return false;
}
