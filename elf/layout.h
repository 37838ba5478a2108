/*
 * A relocatable file (.ko, .o) has no addresses, so we give its sections some. Code that stays
 * loaded comes first, spaced as the kernel's loader spaces it; init code and data follow.
 * Section headers, symbols and DWARF all come out in these addresses.
 */
#ifndef ELF_LAYOUT_H
#define ELF_LAYOUT_H

#include "elf/image.h"

/* The address of a module's start. Zero would end DWARF's lists and mean "discarded". */
enum {
	LAYOUT_BASE = 0x10000
};

/* Fills in the image's `section_addresses`. False without memory. */
bool layout_sections(struct image *image);

/* Below this offset from a module's start, its code surely lies where the kernel put it. */
uint64_t layout_trusted_size(const struct image *image);

/* The address of OFFSET in the first section of code that is long enough, as binutils has it. */
bool layout_guess_address(const struct image *image, uint64_t offset, uint64_t *address);

#endif
