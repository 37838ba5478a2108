/* The entries of an ELF symbol table, from its section or from the dynamic segment. */
#ifndef ELF_SYMTAB_H
#define ELF_SYMTAB_H

#include "elf/image.h"

struct symtab {
	const struct image *image;
	Elf_Data *entries;
	uint32_t count;
	struct span names;
	struct span versions; /* 16 bits a symbol, for a dynamic table */
	bool complete; /* it has local symbols too, so a gap belongs to the symbol before it */
};

struct elf_symbol {
	const char *name;
	uint64_t address, size;
	uint32_t section;
	uint8_t type, binding;
	bool is_compact; /* Thumb, MIPS16 or microMIPS code */
};

/* TYPE is SHT_SYMTAB or SHT_DYNSYM. False if the image has no such table. */
bool symtab_open(struct symtab *table, const struct image *image, uint32_t type);

/* Opens the table in section INDEX. */
bool symtab_open_section(struct symtab *table, const struct image *image, uint32_t index);

bool symtab_get(const struct symtab *table, uint32_t index, struct elf_symbol *symbol);

/* True if the symbol is a function, or a label in code that could stand for one. */
bool symtab_is_code(const struct symtab *table, const struct elf_symbol *symbol);

/* True if the symbol is an old version, kept only for programs that were linked against it. */
bool symtab_is_outdated(const struct symtab *table, uint32_t index, const char *name);

/* The first defined symbol called NAME. */
bool symtab_find(const struct symtab *table, const char *name, struct elf_symbol *symbol);

struct relocation {
	uint64_t offset;
	uint32_t symbol, type;
	int64_t addend; /* 0 where the table has none */
};

/* Reads the next entry of a table of relocations. False at its end. */
bool relocation_read(struct reader *in, bool has_addend, struct relocation *relocation);

#endif
