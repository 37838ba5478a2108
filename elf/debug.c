#include "elf/debug.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/inflater.h"
#include "base/text.h"
#include "elf/debug_links.h"

/* After LTO, each of a hundred units or more may need all the others inflated again. */
enum {
	INFLATED_PER_EFFORT = 16
};

enum {
	COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	/* A section of zeros that waits for its relocations shrinks further than zlib's limit. */
	ZSTD_ALLOWANCE = 4 << 20
};

enum packing {
	PLAIN,
	ZLIB,
	ZSTD,
	OTHER_PACKING
};

/* Which of the reader's sections NAME is; DEBUG_SECTION_COUNT if none. */
static uint32_t identify(const char *name, const char *suffix)
{
	if (!skip_prefix(&name, ".debug_") && !skip_prefix(&name, ".zdebug_"))
		return DEBUG_SECTION_COUNT;
	for (uint32_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		const char *rest = name;

		if (skip_prefix(&rest, dwarf_section_names[i]) &&
		    !strcmp(rest, i == DEBUG_CU_INDEX ? "" : suffix))
			return i;
	}
	return DEBUG_SECTION_COUNT;
}

bool image_has_dwarf(const struct image *image)
{
	struct section section;

	for (uint32_t i = 1; image_section(image, i, &section); i++)
		if (section.bytes.size && identify(section.name, "") == DEBUG_INFO)
			return true;
	return false;
}

/* Gives the size of the section's contents. */
static uint64_t describe_section(const struct image *image, const struct section *section,
				 struct debug_section *described)
{
	struct reader in = image_reader(image, section->bytes);
	uint64_t size = section->bytes.size;

	described->index = section->index;
	if (section->header.sh_flags & SHF_COMPRESSED) {
		uint32_t method = read_u32(&in);

		described->packing = method == ELFCOMPRESS_ZLIB ? ZLIB
				     : method == COMPRESS_ZSTD	? ZSTD
								: OTHER_PACKING;
		reader_skip(&in, image->is_64 ? 4 : 0);
		size = read_address(&in);
		read_address(&in);
	} else if (section->name[1] == 'z' && span_starts_with(section->bytes, "ZLIB")) {
		described->packing = ZLIB;
		in = reader_of(section->bytes, true);
		read_u32(&in);
		size = read_u64(&in);
	}
	described->stored = read_span(&in, reader_left(&in));
	return MIN(size, (uint64_t)described->stored.size * INFLATION_LIMIT +
				 (described->packing == ZSTD ? ZSTD_ALLOWANCE : 0));
}

static enum dwarf_trouble inflate_part(struct debug_file *debug, enum dwarf_section which,
				       uint64_t offset, size_t size, uint8_t *into)
{
	struct debug_section *section = &debug->sections[which];
	enum inflater_status status = INFLATER_NO_MEMORY;

	if (!section->inflater)
		section->inflater = inflater_open(section->stored, debug->dwarf.sizes[which],
						  section->packing == ZSTD);
	if (section->inflater) {
		status = inflater_read(section->inflater, offset, into, size);
		debug->dwarf.effort +=
			inflater_take_effort(section->inflater) / INFLATED_PER_EFFORT;
	}
	if (size == debug->dwarf.sizes[which]) {
		inflater_close(section->inflater);
		section->inflater = NULL;
	}
	if (status == INFLATER_NO_MEMORY)
		return TROUBLE_NO_MEMORY;
	return status ? TROUBLE_DAMAGED : TROUBLE_NONE;
}

static void release_bytes(struct dwarf_file *file, struct span bytes)
{
	if (CONTAINER_OF(file, struct debug_file, dwarf)->image.is_mapped)
		file_release_pages(bytes);
}

static struct span read_section(struct dwarf_file *file, enum dwarf_section which, uint64_t offset,
				size_t size, struct array *buffer)
{
	struct debug_file *debug = CONTAINER_OF(file, struct debug_file, dwarf);
	struct debug_section *section = &debug->sections[which];
	enum dwarf_trouble trouble = TROUBLE_NONE;
	struct span plain = span_part(section->stored, offset, size);

	if (section->packing == PLAIN && (!section->relocator.table || !plain.size))
		return plain;
	if (size > buffer->capacity)
		array_free(buffer);
	if (section->packing == OTHER_PACKING) {
		trouble = TROUBLE_COMPRESSION;
	} else if (!array_reserve(buffer, size, 1)) {
		trouble = TROUBLE_NO_MEMORY;
	} else if (section->packing != PLAIN) {
		trouble = inflate_part(debug, which, offset, size, buffer->items);
	} else {
		memcpy(buffer->items, plain.data, size);
		release_bytes(file, plain);
	}
	if (!trouble && section->relocator.table)
		trouble = relocate_part(&section->relocator, &debug->image, file->sizes[which],
					offset, buffer->items, size);
	file->effort += section->relocator.effort;
	section->relocator.effort = 0;
	dwarf_file_note(file, trouble);
	return trouble ? (struct span){ 0 } : (struct span){ buffer->items, size };
}

static struct debug_file *open_split(const char *path)
{
	struct image image;

	return *path && image_open_mapping(&image, file_map_path(path))
		       ? debug_adopt(&image, ".dwo")
		       : NULL;
}

static void find_package(struct debug_file *debug)
{
	char name[PATH_MAX], path[PATH_MAX];

	debug->sought_package = true;
	text_format(name, sizeof(name), "%s.dwp", debug->path);
	for (uint32_t i = 0; !debug->package && debug_link_path(debug, "", name, i, path); i++)
		debug->package = open_split(path);
}

/* The package beside the program, then the .dwo file in each place where it might be. */
static struct dwarf_file *next_split(struct dwarf_file *file, const char *folder, const char *name,
				     uint32_t *attempt)
{
	struct debug_file *debug = CONTAINER_OF(file, struct debug_file, dwarf);
	char path[PATH_MAX];

	debug_close(debug->split);
	debug->split = NULL;
	if (!debug->sought_package)
		find_package(debug);
	if (!*attempt && ++*attempt && debug->package)
		return &debug->package->dwarf;
	while (!debug->split &&
	       debug_link_path(debug, folder ? folder : "", name, (*attempt)++ - 1, path))
		debug->split = open_split(path);
	return debug->split ? &debug->split->dwarf : NULL;
}

static struct dwarf_file *open_supplement(struct dwarf_file *file)
{
	struct debug_file *debug = CONTAINER_OF(file, struct debug_file, dwarf);
	struct image image;

	if (!debug->sought_supplement && debug_link_supplement(debug, &image)) {
		file->stored_size += image.file.size;
		debug->supplement = debug_adopt(&image, "");
	}
	debug->sought_supplement = true;
	return debug->supplement ? &debug->supplement->dwarf : NULL;
}

static const struct dwarf_owner owner = { read_section, release_bytes, next_split,
					  open_supplement };

static void note_code(struct dwarf_file *file, const GElf_Shdr *header)
{
	if (!(header->sh_flags & SHF_EXECINSTR) || !header->sh_size)
		return;
	file->code_start = MIN(file->code_start, header->sh_addr);
	file->code_end = MAX(file->code_end, header->sh_addr + header->sh_size);
}

static void find_relocations(struct debug_file *debug)
{
	struct section table;

	for (uint32_t i = 1; image_section(&debug->image, i, &table); i++) {
		if ((table.header.sh_type != SHT_REL && table.header.sh_type != SHT_RELA) ||
		    !table.header.sh_size)
			continue;
		for (size_t j = 0; j < DEBUG_SECTION_COUNT; j++)
			if (debug->sections[j].index == table.header.sh_info)
				debug->sections[j].relocator.table = i;
	}
}

struct debug_file *debug_adopt(struct image *image, const char *suffix)
{
	struct debug_file *debug = shortage_if_null(calloc(1, sizeof(*debug)));
	struct section section;

	if (!debug) {
		image_close(image);
		return NULL;
	}
	debug->image = *image;
	debug->dwarf = (struct dwarf_file){ .owner = &owner,
					    .code_start = UINT64_MAX,
					    .big_endian = image->big_endian };
	for (uint32_t i = 1; image_section(image, i, &section); i++) {
		uint32_t which = identify(section.name, suffix);

		note_code(&debug->dwarf, &section.header);
		/* Type units may have sections of their own, which come before the real one. */
		if (which < DEBUG_SECTION_COUNT && section.bytes.size) {
			debug->sections[which] = (struct debug_section){ 0 };
			debug->dwarf.sizes[which] =
				describe_section(image, &section, &debug->sections[which]);
			debug->dwarf.stored_size += section.bytes.size;
		}
	}
	debug->dwarf.stored_size = MIN(debug->dwarf.stored_size, image->file.size);
	/* A vmlinux may keep its relocations, though the linker has applied them. */
	if (image->type == ET_REL)
		find_relocations(debug);
	return debug;
}

struct debug_file *debug_find(const struct search_paths *paths, const char *path,
			      const struct image *image, locate_test *useful)
{
	struct image found;

	if (useful(image) ? image_share(&found, image)
			  : locate_debug_file(paths, path, image, useful, &found))
		return debug_adopt(&found, "");
	return NULL;
}

struct debug_file *debug_open(const struct search_paths *paths, const char *path,
			      const struct image *image)
{
	struct debug_file *debug = debug_find(paths, path, image, image_has_dwarf);

	if (!debug)
		return NULL;
	debug->paths = paths;
	debug->path = path;
	debug->reader = dwarf_open(&debug->dwarf);
	if (debug->reader)
		return debug;
	debug_close(debug);
	return NULL;
}

void debug_close(struct debug_file *debug)
{
	if (!debug)
		return;
	dwarf_close(debug->reader);
	debug_close(debug->package);
	debug_close(debug->split);
	debug_close(debug->supplement);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		inflater_close(debug->sections[i].inflater);
		relocator_free(&debug->sections[i].relocator);
	}
	dwarf_file_free(&debug->dwarf);
	image_close(&debug->image);
	free(debug);
}

const char *debug_explain(enum dwarf_trouble trouble)
{
	switch (trouble) {
	case TROUBLE_DAMAGED:
		return "part of its debug information is damaged or of an unknown kind; copy or "
		       "build it again";
	case TROUBLE_TOO_COSTLY:
		return "its debug information takes too long to read; build it again";
	case TROUBLE_NO_SPLIT:
		return "a .dwo file is missing or of another build; give its folder, or that of "
		       "the .dwp, with --debug-dir DIR";
	case TROUBLE_NO_SUPPLEMENT:
		return "the shared debug file that dwz made is missing; give its folder with "
		       "--debug-dir DIR";
	case TROUBLE_COMPRESSION:
		return "its debug sections are compressed with neither zlib nor zstd; try "
		       "`objcopy --decompress-debug-sections FILE`";
	case TROUBLE_GO_TABLE:
		return "its .gopclntab is damaged, or of a Go that prof does not know; give an "
		       "unstripped copy with --symfs DIR or --debug-dir DIR";
	case TROUBLE_NO_MEMORY:
		return "its debug information does not fit in memory; raise `ulimit -d`, or "
		       "record here and report on a host";
	default:
		return "";
	}
}
