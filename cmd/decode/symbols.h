/* A kernel's or a module's code symbols, as that kernel's own kallsyms would list them. */
#ifndef CMD_DECODE_SYMBOLS_H
#define CMD_DECODE_SYMBOLS_H

#include "cmd/decode/log.h"
#include "elf/binary.h"

struct listed_symbol {
	uint64_t address;
	const char *name; /* "" where code ends */
	uint32_t hash, section;
	uint32_t size; /* of a function; else 0 */
};

/* A zeroed struct is empty. */
struct symbol_list {
	struct array symbols; /* by address */
	struct arena names;
	uint64_t trusted_end; /* up to here, a module's sections are spaced as they were loaded */
	bool failed; /* memory ran out */
};

void symbol_list_from_binary(struct symbol_list *list, struct binary *binary);
void symbol_list_from_map(struct symbol_list *list, const char *path);
void symbol_list_free(struct symbol_list *list);

enum symbol_match {
	MATCH_NONE,
	MATCH_OTHER_SIZE, /* the name is there, so the file is of another build */
	MATCH_ONE,
	MATCH_SEVERAL
};

/* Finds where SITE's symbol starts. If BOOT is not NULL, the site's address helps to choose. */
enum symbol_match symbol_list_match(const struct symbol_list *list, const struct site *site,
				    const struct boot *boot, uint64_t *start);

/* The symbol that ADDRESS lies in, or NULL. */
const struct listed_symbol *symbol_list_at(const struct symbol_list *list, uint64_t address);

/* True if the kernel was built to move at boot. */
bool symbol_list_has_kaslr(const struct symbol_list *list);

#endif
