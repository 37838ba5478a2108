/* The board edition reads no DWARF of a kernel module, and nothing else has relocations in it. */
#include "elf/relocate.h"

/* NOLINTBEGIN(readability-non-const-parameter): the header fixes the types. */
enum dwarf_trouble relocate_part(struct relocator *relocator, const struct image *image,
				 uint64_t section_size, uint64_t offset, uint8_t *bytes,
				 size_t size)
{
	(void)relocator;
	(void)image;
	(void)section_size;
	(void)offset;
	(void)bytes;
	(void)size;
	return TROUBLE_DAMAGED;
}
/* NOLINTEND(readability-non-const-parameter) */

void relocator_free(struct relocator *relocator)
{
	(void)relocator;
}
