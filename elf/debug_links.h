/* Finds the other files that a file's DWARF needs. */
#ifndef ELF_DEBUG_LINKS_H
#define ELF_DEBUG_LINKS_H

#include <limits.h>

#include "elf/debug.h"

/*
 * Writes the path number INDEX at which NAME, from FOLDER, might be now: each reading without a
 * root, then in each folder of debug files. "" for none; false past the last.
 */
bool debug_link_path(const struct debug_file *debug, const char *folder, const char *name,
		     uint32_t index, char path[PATH_MAX]);

/* Opens the file that .gnu_debugaltlink or .debug_sup names. */
bool debug_link_supplement(const struct debug_file *debug, struct image *found);

#endif
