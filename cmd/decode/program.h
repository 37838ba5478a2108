/* The file behind a user program's mapping, of which a log has only the base name and the size. */
#ifndef CMD_DECODE_PROGRAM_H
#define CMD_DECODE_PROGRAM_H

#include "cmd/decode/log.h"
#include "elf/dso.h"
#include "elf/image.h"

/* Searches --debug-dir and --symfs. PROBLEM_OTHER_BUILD if no file fits, or several builds do. */
enum dso_problem program_find(const struct search_paths *paths, const struct site *site,
			      struct image *found);

/* The address that the linker gave SITE. False if IMAGE is of another build. */
bool program_place(const struct image *image, const struct site *site, uint64_t *address);

#endif
