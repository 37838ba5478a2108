/* The board edition reads only call frames, which never lie in a split or supplementary file. */
#include "elf/debug_links.h"

/* NOLINTBEGIN(readability-non-const-parameter): the header fixes the types. */
struct dwarf_file *debug_next_split(struct dwarf_file *file, const char *folder, const char *name,
				    uint32_t *attempt)
{
	(void)file;
	(void)folder;
	(void)name;
	(void)attempt;
	return NULL;
}
/* NOLINTEND(readability-non-const-parameter) */

struct dwarf_file *debug_supplement(struct dwarf_file *file)
{
	(void)file;
	return NULL;
}
