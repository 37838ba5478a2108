#include "elf/image.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "elf/layout.h"

/* Far above real use. */
enum {
	SEGMENT_LIMIT = 512,
	SECTION_LIMIT = 1 << 18
};

static struct span find_build_id(const struct image *image)
{
	struct span id = { 0 };
	struct section section;
	GElf_Phdr segment;

	/* Sections first, as a debug file's segments may point at anything. */
	for (uint32_t i = 1; !id.size && image_section(image, i, &section); i++)
		if (section.header.sh_type == SHT_NOTE)
			id = build_id_find(image_reader(image, section.bytes));
	for (uint32_t i = 0; !id.size && image_segment(image, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			id = build_id_find(image_reader(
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
	if (file.size)
		errno = ENOEXEC;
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
	image->flags = header.e_flags;
	image->section_table = header.e_shoff;
	image->arch = arch_of_machine(header.e_machine);
	image->segment_count = MIN(header.e_phnum, SEGMENT_LIMIT);
	if (!elf_getshdrnum(image->elf, &count))
		image->section_count = (uint32_t)count;
	if (!elf_getshdrstrndx(image->elf, &count) && image_section(image, (uint32_t)count, &names))
		image->section_names = names.bytes;
	image->whole_id = find_build_id(image);
	image->build_id = build_id_of(image->whole_id);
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

static uint32_t time_stamp(const struct stat *status)
{
	return (uint32_t)(status->st_mtim.tv_sec ^ status->st_mtim.tv_nsec);
}

bool image_open_path(struct image *image, const char *path)
{
	struct span mapping = file_map_path(path);
	struct stat status;

	if (image_open(image, mapping)) {
		image->is_mapped = image->owns_mapping = true;
	} else {
		image_open_packed(image, mapping);
		file_unmap(mapping);
	}
	if (image->elf)
		image->path = shortage_if_null(strdup(path));
	if (image->is_mapped && file_status(path, &status)) {
		image->inode = (uint32_t)status.st_ino;
		image->modified = time_stamp(&status);
	}
	return image->elf != NULL;
}

void image_explain(const struct image *image, const char *name, const char *hint,
		   struct error *error)
{
	if (image->packing || errno == EFBIG)
		error_set(error, "%s: %s", name,
			  image->packing ? unpack_explain(image->packing) : IMAGE_TOO_LARGE);
	else
		error_set(error, "%s: %s; %s", name,
			  errno == ENOEXEC || errno == ENODEV || errno == EINVAL ? "not an ELF file"
										 : strerror(errno),
			  hint);
}

bool image_changed(const struct image *image)
{
	struct stat status;

	return file_shrank(image->file) ||
	       (image->path && file_status(image->path, &status) &&
		image->inode == (uint32_t)status.st_ino && image->modified != time_stamp(&status));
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
	memset(image, 0, sizeof(*image));
}
