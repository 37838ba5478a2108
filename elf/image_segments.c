/* The file as a loader sees it, which needs no section headers. */
#include "elf/image.h"

#include <zlib.h>

#include "base/error.h"

enum {
	HASHED_LIMIT = 256 << 20
};

bool image_segment(const struct image *image, uint32_t index, GElf_Phdr *segment)
{
	return index < image->segment_count &&
	       shortage_if_null(gelf_getphdr(image->elf, (int)index, segment));
}

bool image_find_segment(const struct image *image, uint32_t type, GElf_Phdr *segment)
{
	for (uint32_t i = 0; image_segment(image, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++)
		if (segment_is_code(&segment) && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	return false;
}

static bool has_big_endian_code(const struct image *image)
{
	return image->big_endian && !image->arch->little_endian_code;
}

struct reader image_code(const struct image *image, uint64_t address)
{
	return reader_of(image_bytes_at(image, address), has_big_endian_code(image));
}

bool image_code_segment(const struct image *image, uint64_t address, struct code *code)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++)
		if (segment_is_code(&segment) && address - segment.p_vaddr < segment.p_filesz) {
			*code = (struct code){ image_bytes_at(image, segment.p_vaddr),
					       segment.p_vaddr, has_big_endian_code(image),
					       .flags = image->flags };
			return true;
		}
	return false;
}

struct span image_bytes_at(const struct image *image, uint64_t address)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++) {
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

static uint64_t headers_size(const struct image *image)
{
	return image->is_64 ? 64 + 56 * image->segment_count : 52 + 32 * image->segment_count;
}

static uint32_t add_zeros(uint32_t crc, size_t count)
{
	while (count--)
		crc = (uint32_t)crc32(crc, (const uint8_t *)"", 1);
	return crc;
}

/* The first BLANK bytes after the program headers count as zeros. */
static uint64_t hash_code(const struct image *image, uint32_t blank)
{
	uint32_t crc = 0, size = 0, left = HASHED_LIMIT;
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++) {
		/* Stripping rewrites the headers, which often share a segment with the code. */
		uint64_t headers = headers_size(image);
		uint64_t skipped = segment.p_offset < headers ? headers - segment.p_offset : 0;
		struct span code = image_bytes_at(image, segment.p_vaddr + skipped);
		size_t zeros;

		if (!segment_is_code(&segment) || skipped >= segment.p_filesz)
			continue;
		code.size = MIN(code.size, left);
		left -= (uint32_t)code.size;
		while (code.size && !code.data[code.size - 1])
			code.size--;
		zeros = skipped ? MIN(blank, code.size) : 0;
		crc = add_zeros(crc, zeros);
		if (code.size > zeros)
			crc = (uint32_t)crc32(crc, code.data + zeros, (uInt)(code.size - zeros));
		size += (uint32_t)code.size;
	}
	return (uint64_t)size << 32 | crc;
}

/* Go's linker puts the section headers next, where strip leaves zeros. */
uint64_t image_code_hash(const struct image *image)
{
	bool is_next = image->section_table == headers_size(image);

	return hash_code(image, is_next ? image->section_count * (image->is_64 ? 64 : 40) : 0);
}

bool image_has_code_hash(const struct image *image, uint64_t hash)
{
	return hash == image_code_hash(image) ||
	       (image->section_table == headers_size(image) && hash == hash_code(image, 0));
}
