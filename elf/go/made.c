#include "elf/go/go.h"

/* Without sections, the build information is sought this far into a writable segment. */
enum {
	BUILD_INFO_REACH = 64 << 10,
	BUILD_INFO_ALIGNMENT = 16
};

static bool has_build_info(const struct image *image, uint64_t address, uint32_t reach)
{
	struct reader in = image_reader(
		image, image_bytes_at(image, ALIGN_UP(address, (uint64_t)BUILD_INFO_ALIGNMENT)));

	while (reader_left(&in) && in.position < reach)
		if (span_starts_with(read_span(&in, BUILD_INFO_ALIGNMENT), "\xff Go buildinf:"))
			return true;
	return false;
}

/* The data that stays writable starts where the part that is only relocated ends. */
static bool leads_to_build_info(const struct image *image, const GElf_Phdr *segment, uint32_t reach)
{
	if (segment->p_type == PT_GNU_RELRO)
		return has_build_info(image, segment->p_vaddr + segment->p_memsz, reach);
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
	       has_build_info(image, segment->p_vaddr, reach);
}

bool go_made(const struct image *image)
{
	/* LLVM's strip garbles the sections' names after Go's own linker, which puts it first. */
	uint32_t reach = image->section_names.size ? BUILD_INFO_ALIGNMENT : BUILD_INFO_REACH;
	struct section section;
	GElf_Phdr segment;

	if (image_find_section(image, ".go.buildinfo", &section) ||
	    image_find_section(image, ".gopclntab", &section))
		return true;
	for (uint32_t i = 0; image_segment(image, i, &segment); i++)
		if (leads_to_build_info(image, &segment, reach))
			return true;
	return false;
}
