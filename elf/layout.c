#include "elf/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

static bool is_code(const struct section *section)
{
	return (section->header.sh_flags & SHF_ALLOC) && (section->header.sh_flags & SHF_EXECINSTR);
}

static bool is_lasting_code(const struct section *section)
{
	return is_code(section) && !starts_with(section->name, ".init");
}

bool layout_sections(struct image *image)
{
	uint64_t *addresses =
			 shortage_if_null(calloc(image->section_count + 1, sizeof(*addresses))),
		 offset = 0;
	struct section section;

	for (uint32_t pass = 0; addresses && pass < 2; pass++)
		for (uint32_t i = 1; image_section(image, i, &section); i++) {
			uint64_t alignment = MAX(section.header.sh_addralign, 1);

			if (!(section.header.sh_flags & SHF_ALLOC) ||
			    is_lasting_code(&section) != !pass)
				continue;
			offset = (offset + alignment - 1) & -alignment;
			addresses[i] = LAYOUT_BASE + offset;
			offset += section.header.sh_size;
		}
	image->section_addresses = addresses;
	return addresses != NULL;
}

/* A kernel that cannot unload modules drops their exit code. */
static bool keeps_exit_code(const struct image *image)
{
	static const char word[] = " mod_unload ";
	struct section info;

	return image_find_section(image, ".modinfo", &info) && info.bytes.size &&
	       memmem(info.bytes.data, info.bytes.size, word, sizeof(word) - 1);
}

uint64_t layout_trusted_size(const struct image *image)
{
	bool keeps_exit = keeps_exit_code(image);
	uint64_t end = LAYOUT_BASE;
	struct section section;

	for (uint32_t i = 1; image_section(image, i, &section); i++) {
		/* The loader sizes these for its own stubs, and makes them code if they are not. */
		if (list_has(".plt,.text.ftrace_trampoline,.stubs", section.name) ||
		    (!keeps_exit && is_code(&section) && starts_with(section.name, ".exit")))
			break;
		if (is_lasting_code(&section))
			end = section.header.sh_addr + section.header.sh_size;
		/* On a Cortex-A53, the loader aligns sections further, to avoid erratum 843419. */
		if (image->arch->machine == EM_AARCH64 && end > LAYOUT_BASE)
			break;
	}
	return image->section_addresses ? end - LAYOUT_BASE : 0;
}

bool layout_guess_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	struct section section;

	for (uint32_t i = 1; image_section(image, i, &section); i++)
		if (is_code(&section) && offset < section.header.sh_size) {
			*address = section.header.sh_addr + offset;
			return true;
		}
	return false;
}
