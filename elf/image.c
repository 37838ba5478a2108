#include "elf/image.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/error.h"
#include "base/file.h"
#include "elf/layout.h"

/* Far above real use. A file with holes can be of any size, at no cost to its maker. */
enum {
	SEGMENT_LIMIT = 512,
	SECTION_LIMIT = 1 << 18,
	HASHED_LIMIT = 256 << 20
};

static bool get_segment(const struct image *image, uint32_t index, GElf_Phdr *segment)
{
	return index < image->segment_count &&
	       shortage_if_null(gelf_getphdr(image->elf, (int)index, segment));
}

static struct build_id find_build_id(const struct image *image)
{
	struct build_id id = { 0 };
	struct section section;
	GElf_Phdr segment;

	/* Sections first, as a debug file's segments may point at anything. */
	for (uint32_t i = 1; !id.size && image_section(image, i, &section); i++)
		if (section.header.sh_type == SHT_NOTE)
			id = build_id_from_notes(image_reader(image, section.bytes));
	for (uint32_t i = 0; !id.size && get_segment(image, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = build_id_from_notes(image_reader(
				image, span_part(image->file, segment.p_offset, segment.p_filesz)));
	return id;
}

/* libelf takes memory for each section as it opens a file. A large count is in the first one. */
static bool has_too_many_sections(struct span file)
{
	struct reader in = reader_of(file, file.data[EI_DATA] == ELFDATA2MSB);
	uint64_t table;

	in.address_size = file.data[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	reader_skip(&in, offsetof(Elf32_Ehdr, e_entry) + 2ULL * in.address_size);
	table = read_address(&in);
	reader_seek(&in, table + offsetof(Elf32_Shdr, sh_flags) + 3ULL * in.address_size);
	return table && read_address(&in) > SECTION_LIMIT;
}

bool image_open(struct image *image, struct span file)
{
	struct section names;
	GElf_Ehdr header;
	size_t count;

	*image = (struct image){ .file = file };
	if (file.size < EI_NIDENT || !span_starts_with(file, ELFMAG) || has_too_many_sections(file))
		return false;
	elf_version(EV_CURRENT);
	/* libelf does not write to an image that it is only asked to read. */
	image->elf = shortage_if_null(elf_memory((char *)(uintptr_t)file.data, file.size));
	if (!image->elf || !gelf_getehdr(image->elf, &header)) {
		image_close(image);
		return false;
	}
	image->is_64 = header.e_ident[EI_CLASS] == ELFCLASS64;
	image->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	image->type = header.e_type;
	image->entry = header.e_entry;
	image->arch = arch_of_machine(header.e_machine);
	image->segment_count = MIN(header.e_phnum, SEGMENT_LIMIT);
	if (!elf_getshdrnum(image->elf, &count))
		image->section_count = (uint32_t)count;
	if (!elf_getshdrstrndx(image->elf, &count) && image_section(image, (uint32_t)count, &names))
		image->section_names = names.bytes;
	image->build_id = find_build_id(image);
	if (image->type == ET_REL && !layout_sections(image))
		image_close(image);
	return image->elf != NULL;
}

bool image_open_mapping(struct image *image, struct span mapping)
{
	if (!image_open(image, mapping)) {
		file_unmap(mapping);
		return false;
	}
	image->is_mapped = image->owns_mapping = true;
	return true;
}

bool image_open_packed(struct image *image, struct span packed)
{
	uint8_t *data;
	size_t size;
	enum unpack_status status = unpack(packed, &data, &size);

	shortage_if_negative(-(status == UNPACK_NO_MEMORY));
	*image = (struct image){ .packing = status == UNPACK_NOT_PACKED ? UNPACK_OK : status };
	if (status)
		return false;
	if (!image_open(image, (struct span){ data, size })) {
		free(data);
		return false;
	}
	image->unpacked = data;
	return true;
}

bool image_open_path(struct image *image, const char *path)
{
	struct span mapping = file_map_path(path);
	struct stat status;

	if (span_starts_with(mapping, ELFMAG)) {
		image_open_mapping(image, mapping);
	} else {
		image_open_packed(image, mapping);
		file_unmap(mapping);
	}
	if (image->elf)
		image->path = shortage_if_null(strdup(path));
	if (image->is_mapped && file_status(path, &status)) {
		image->inode = (uint32_t)status.st_ino;
		image->modified = (uint32_t)(status.st_mtim.tv_sec ^ status.st_mtim.tv_nsec);
	}
	return image->elf != NULL;
}

bool image_changed(const struct image *image)
{
	struct stat status;

	return file_shrank(image->file) ||
	       (image->path && file_status(image->path, &status) &&
		image->inode == (uint32_t)status.st_ino &&
		image->modified != (uint32_t)(status.st_mtim.tv_sec ^ status.st_mtim.tv_nsec));
}

bool image_share(struct image *image, const struct image *first)
{
	if (!image_open(image, first->file))
		return false;
	image->path = first->path ? shortage_if_null(strdup(first->path)) : NULL;
	image->is_mapped = first->is_mapped;
	return true;
}

void image_close(struct image *image)
{
	elf_end(image->elf);
	free(image->path);
	free(image->unpacked);
	free(image->section_addresses);
	if (image->owns_mapping)
		file_unmap(image->file);
	*image = (struct image){ 0 };
}

struct reader image_reader(const struct image *image, struct span bytes)
{
	struct reader in = reader_of(bytes, image->big_endian);

	in.address_size = image->is_64 ? 8 : 4;
	return in;
}

struct reader image_code(const struct image *image, uint64_t address)
{
	return reader_of(image_bytes_at(image, address),
			 image->big_endian && !image->arch->little_endian_code);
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

bool image_find_segment(const struct image *image, uint32_t type, GElf_Phdr *segment)
{
	for (uint32_t i = 0; get_segment(image, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

static bool is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; get_segment(image, i, &segment); i++)
		if (is_code(&segment) && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	return false;
}

bool image_code_segment(const struct image *image, uint64_t address, struct code *code)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; get_segment(image, i, &segment); i++)
		if (is_code(&segment) && address - segment.p_vaddr < segment.p_filesz) {
			*code = (struct code){ image_bytes_at(image, segment.p_vaddr),
					       segment.p_vaddr,
					       image->big_endian &&
						       !image->arch->little_endian_code };
			return true;
		}
	return false;
}

struct span image_bytes_at(const struct image *image, uint64_t address)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; get_segment(image, i, &segment); i++) {
		uint64_t skipped = address - segment.p_vaddr, offset = segment.p_offset + skipped;

		/* sstrip cuts the zeros off a file's end. */
		if (segment.p_type == PT_LOAD && skipped < segment.p_filesz)
			return span_part(
				image->file, offset,
				MIN(segment.p_filesz - skipped, image->file.size - offset));
	}
	return (struct span){ 0 };
}

uint64_t image_dynamic(const struct image *image, uint64_t tag)
{
	GElf_Phdr segment;
	struct reader in;
	uint64_t found;

	if (!image_find_segment(image, PT_DYNAMIC, &segment) || !segment.p_filesz)
		return 0;
	in = image_reader(image, image_bytes_at(image, segment.p_vaddr));
	while ((found = read_address(&in)) != DT_NULL) {
		uint64_t value = read_address(&in);

		if (found == tag)
			return value;
	}
	return 0;
}

uint64_t image_code_hash(const struct image *image)
{
	uint32_t crc = 0, size = 0, left = HASHED_LIMIT;
	GElf_Phdr segment;

	for (uint32_t i = 0; get_segment(image, i, &segment); i++) {
		/* Stripping rewrites the headers, which often share a segment with the code. */
		uint64_t headers = image->is_64 ? 64 + 56 * image->segment_count
						: 52 + 32 * image->segment_count;
		uint64_t skipped = segment.p_offset < headers ? headers - segment.p_offset : 0;
		struct span code = image_bytes_at(image, segment.p_vaddr + skipped);

		if (!is_code(&segment) || skipped >= segment.p_filesz)
			continue;
		code.size = MIN(code.size, left);
		left -= (uint32_t)code.size;
		while (code.size && !code.data[code.size - 1])
			code.size--;
		if (code.size)
			crc = (uint32_t)crc32(crc, code.data, (uInt)code.size);
		size += (uint32_t)code.size;
	}
	return (uint64_t)size << 32 | crc;
}
