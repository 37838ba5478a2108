/* The file as a linker sees it. */
#include "elf/image.h"

#include <string.h>

struct reader image_reader(const struct image *image, struct span bytes)
{
	struct reader in = reader_of(bytes, image->big_endian);

	in.address_size = image->is_64 ? 8 : 4;
	return in;
}

bool image_section(const struct image *image, uint32_t index, struct section *section)
{
	GElf_Shdr *header = &section->header;

	if (index >= image->section_count ||
	    !shortage_if_null(gelf_getshdr(elf_getscn(image->elf, index), header)))
		return false;
	section->index = index;
	if (image->section_addresses)
		header->sh_addr = image->section_addresses[index];
	section->name = span_string(image->section_names, header->sh_name);
	if (!section->name)
		section->name = "";
	section->bytes = (struct span){ 0 };
	if (header->sh_type != SHT_NOBITS)
		section->bytes = span_part(image->file, header->sh_offset, header->sh_size);
	return true;
}

bool image_find_section(const struct image *image, const char *name, struct section *section)
{
	for (uint32_t i = 1; image_section(image, i, section); i++)
		if (!strcmp(section->name, name))
			return true;
	*section = (struct section){ .name = "" };
	return false;
}

bool image_section_at(const struct image *image, uint64_t address, struct section *section)
{
	for (uint32_t i = 1; image_section(image, i, section); i++)
		if ((section->header.sh_flags & SHF_ALLOC) &&
		    address - section->header.sh_addr < section->header.sh_size)
			return true;
	return false;
}
