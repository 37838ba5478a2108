/*
 * Names 1,000 kernel addresses, spread from START to END, and prints how many got a name.
 * usage: kallsyms text|all START END. "text" is prof's way; "all" keeps and sorts every symbol.
 */
#include "elf/kernel/kallsyms.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/text.h"

enum {
	ADDRESSES = 1000
};

struct symbol {
	uint64_t address;
	const char *name;
};

static uint32_t name_from_text(const uint64_t *addresses, struct arena *arena)
{
	struct nearest nearest;
	uint32_t named = 0;

	if (nearest_init(&nearest, addresses, ADDRESSES, arena) &&
	    !kallsyms_find(KALLSYMS_PATH, &nearest, arena))
		for (uint32_t i = 0; i < ADDRESSES; i++)
			named += nearest.last[i].name != NULL;
	return named;
}

static uint32_t name_from_all(const uint64_t *addresses, struct arena *arena)
{
	struct array symbols = { 0 };
	struct lines lines;
	uint32_t named = 0;

	lines_init(&lines, file_open(KALLSYMS_PATH, 0));
	for (const char *line; (line = lines_next(&lines));) {
		struct symbol symbol;

		if (scan_hex(&line, &symbol.address) && (symbol.name = arena_string(arena, line)))
			array_append(&symbols, &symbol, 1, sizeof(symbol));
	}
	sort(symbols.items, symbols.count, sizeof(struct symbol), sort_by_u64, NULL);
	for (uint32_t i = 0; i < ADDRESSES; i++)
		named += search_u64(symbols.items, symbols.count, sizeof(struct symbol),
				    addresses[i] + 1) != 0;
	array_free(&symbols);
	return named;
}

int main(int argc, const char **argv)
{
	uint64_t addresses[ADDRESSES], start, end;
	struct arena arena = { 0 };

	if (argc != 4 || !scan_hex(&argv[2], &start) || !scan_hex(&argv[3], &end))
		return 1;
	for (uint32_t i = 0; i < ADDRESSES; i++)
		addresses[i] = start + (end - start) / ADDRESSES * i;
	printf("%u\n",
	       (strcmp(argv[1], "all") ? name_from_text : name_from_all)(addresses, &arena));
	arena_free(&arena);
	return 0;
}
