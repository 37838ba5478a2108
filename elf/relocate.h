/* Applies the relocations of a debug section of a relocatable file, to one part at a time. */
#ifndef ELF_RELOCATE_H
#define ELF_RELOCATE_H

#include "dwarf/file.h"
#include "elf/symtab.h"

/* A zeroed struct, given its `table`, is ready for use. */
struct relocator {
	uint32_t table; /* the index of the section of relocations; 0 if there is none */
	struct array runs;
	struct symtab symbols;
	uint64_t effort; /* for the caller to move to that of its file */
	enum dwarf_trouble trouble; /* with the table as a whole */
};

/*
 * BYTES are the SIZE bytes at OFFSET of a section of SECTION_SIZE. A field that is only partly in
 * them is left alone. IMAGE must stay where it is between calls.
 */
enum dwarf_trouble relocate_part(struct relocator *relocator, const struct image *image,
				 uint64_t section_size, uint64_t offset, uint8_t *bytes,
				 size_t size);

void relocator_free(struct relocator *relocator);

#endif
