/* Names addresses from the symbol tables and PLT of an ELF file. */
#ifndef ELF_SYMBOLS_H
#define ELF_SYMBOLS_H

#include "elf/nearest.h"
#include "elf/symtab.h"

/*
 * Finishes NEAREST from the best tables of FILE and of EXTRA, a debug file or NULL.
 * The names of PLT stubs, "name@plt", go into ARENA.
 */
void symbols_find(const struct image *file, const struct image *extra, struct nearest *nearest,
		  struct arena *arena);

#endif
