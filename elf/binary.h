/* A program, library, kernel or module that the user named, with its debug information. */
#ifndef ELF_BINARY_H
#define ELF_BINARY_H

#include "base/error.h"
#include "elf/debug.h"
#include "elf/nearest.h"
#include "elf/symtab.h"

struct binary {
	const char *name; /* as the user gave it */
	char *path; /* on its own system */
	struct image image;
	struct debug_file *debug; /* NULL if it has no DWARF */
	const struct search_paths *paths;
	struct image symbols; /* of a stripped file, once they have been sought */
	bool sought_symbols;
};

/* binary_close() is due even on failure. */
bool binary_open(struct binary *binary, const char *name, const struct search_paths *paths,
		 struct error *error);

/*
 * The same for a kernel module, by its path or its name. A name is sought in --symfs, or else for
 * the running kernel. Its addresses are those of elf/layout.h and mean nothing to a user: turn
 * them back with symbols_find() or image_section_at().
 */
bool binary_open_module(struct binary *binary, const char *name, const struct search_paths *paths,
			struct error *error);

void binary_close(struct binary *binary);

/* Fails if the file or its debug file has been overwritten since it was opened. */
bool binary_is_intact(const struct binary *binary, struct error *error);

/* The file that has the symbols which stripping took away, or NULL. */
const struct image *binary_extra_symbols(struct binary *binary);

/* Opens the fullest table that there is. */
bool binary_symbols(struct binary *binary, struct symtab *table);

/* A file inside the --symfs tree has the rest of its path on the board. */
const char *binary_own_path(const struct binary *binary);

/* The address of the symbol NAME. */
bool binary_find_symbol(struct binary *binary, const char *name, uint64_t *address);

#endif
