/* An ELF file in memory: its segments, sections and identity, read through libelf. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <gelf.h>

#include "arch/arch.h"
#include "arch/frames.h"
#include "base/build_id.h"
#include "base/error.h"
#include "base/unpack.h"

#define IMAGE_TOO_LARGE "it is too sparse, or too large to map; use `cp --sparse=never`, or a host"

/* A zeroed struct is a closed image. */
struct image {
	Elf *elf;
	struct span file;
	char *path; /* if it was opened by one */
	uint32_t inode, modified; /* of that file then; the low bits are enough to see a change */
	bool is_mapped; /* the pages of `file` can be released */
	bool owns_mapping; /* `file` is unmapped on close */
	uint8_t *unpacked; /* `file`, if it was decompressed; freed on close */
	enum unpack_status packing; /* after a failure to open: any trouble in decompressing */
	uint64_t *section_addresses; /* of a relocatable file, from elf/layout.h; else NULL */
	bool is_64, big_endian;
	uint16_t type; /* e_type */
	uint64_t entry; /* e_entry */
	uint32_t flags; /* e_flags */
	uint64_t section_table; /* e_shoff */
	uint32_t section_count, segment_count;
	struct span section_names;
	const struct arch *arch;
	struct build_id build_id;
	struct span whole_id; /* the same, however long */
};

struct section {
	uint32_t index;
	const char *name;
	GElf_Shdr header;
	struct span bytes; /* as they are in the file; empty if it does not hold them */
};

/* FILE must outlive the image. On failure errno is ENOEXEC or ENOMEM, or kept if FILE is empty. */
bool image_open(struct image *image, struct span file);

/* Takes over MAPPING, even on failure. */
bool image_open_mapping(struct image *image, struct span mapping);

/* Decompresses PACKED, which need not outlive the image. */
bool image_open_packed(struct image *image, struct span packed);

/* The file may be compressed with xz, gzip or zstd. */
bool image_open_path(struct image *image, const char *path);

/* Says why image_open_path() has just failed. HINT tells what kind of file NAME should be. */
void image_explain(const struct image *image, const char *name, const char *hint,
		   struct error *error);

/* Opens the same bytes again, which FIRST goes on owning. */
bool image_share(struct image *image, const struct image *first);

/* True if its file has been cut or overwritten since, so that what was read may be false. */
bool image_changed(const struct image *image);

void image_close(struct image *image);

/* A reader with the file's byte order and address size. */
struct reader image_reader(const struct image *image, struct span bytes);

/* False past the last. */
bool image_section(const struct image *image, uint32_t index, struct section *section);

/* The first section called NAME. If there is none, SECTION is left empty. */
bool image_find_section(const struct image *image, const char *name, struct section *section);

/* The loaded section that holds ADDRESS. */
bool image_section_at(const struct image *image, uint64_t address, struct section *section);

bool image_segment(const struct image *image, uint32_t index, GElf_Phdr *segment);

/* True if the loader maps SEGMENT to be run. */
static inline bool segment_is_code(const GElf_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

/* The first segment of a PT_ type. */
bool image_find_segment(const struct image *image, uint32_t type, GElf_Phdr *segment);

/* The address that the linker gave the code at OFFSET in the file. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);

/* The executable segment that holds ADDRESS. */
bool image_code_segment(const struct image *image, uint64_t address, struct code *code);

/* A reader of the instructions from ADDRESS to the end of their segment. */
struct reader image_code(const struct image *image, uint64_t address);

/* The file's bytes from ADDRESS to the end of their segment; empty if it has none there. */
struct span image_bytes_at(const struct image *image, uint64_t address);

/* The value of a DT_ entry of the dynamic segment, or 0. */
uint64_t image_dynamic(const struct image *image, uint64_t tag);

/* An identity for a file without a build ID, which stripping leaves alone. 0 if it has no code. */
uint64_t image_code_hash(const struct image *image);

/* True if HASH is that identity, or the one that prof 0.1.0 gave the file. */
bool image_has_code_hash(const struct image *image, uint64_t hash);

#endif
