/* Finds the other files that a file's DWARF needs. These are calls of its struct dwarf_owner. */
#ifndef ELF_DEBUG_LINKS_H
#define ELF_DEBUG_LINKS_H

#include "dwarf/file.h"

/* The package beside the program, then the .dwo file in each place where it might be. */
struct dwarf_file *debug_next_split(struct dwarf_file *file, const char *folder, const char *name,
				    uint32_t *attempt);

/* The file that .gnu_debugaltlink or .debug_sup names. */
struct dwarf_file *debug_supplement(struct dwarf_file *file);

#endif
