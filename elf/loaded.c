#include "elf/loaded.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* Linkers put the notes right after the headers, where the kernel looks for them too. */
enum {
	PIECE = 4096
};

bool loaded_build_id(uint32_t pid, const struct vma *headers, struct build_id *id)
{
	_Alignas(uint64_t) uint8_t bytes[PIECE];
	int memory = vma_open_memory(pid);
	struct image image = { 0 };
	bool found;

	if (memory < 0)
		return false;
	found = pread(memory, bytes, PIECE, (off_t)headers->start) == PIECE &&
		image_open(&image, (struct span){ bytes, PIECE });
	*id = image.build_id;
	image_close(&image);
	close(memory);
	return found;
}

static bool holds_bytes(uint32_t pid, uint64_t address, struct span wanted)
{
	int memory = vma_open_memory(pid);
	bool same = memory >= 0 && wanted.size;
	uint8_t bytes[PIECE];

	for (size_t done = 0, size; same && done < wanted.size; done += size) {
		size = MIN(wanted.size - done, PIECE);
		same = pread(memory, bytes, size, (off_t)(address + done)) == (ssize_t)size &&
		       !memcmp(bytes, wanted.data + done, size);
	}
	if (memory >= 0)
		close(memory);
	return same;
}

/* The rest of a segment's first and last pages is no code, and whoever moves it may drop that. */
bool loaded_has_code(uint32_t pid, const struct vma *code, const struct image *image)
{
	uint64_t page = (uint64_t)getpagesize(), end = code->offset + (code->end - code->start);
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++) {
		uint64_t from = MAX(code->offset, segment.p_offset);
		uint64_t to = MIN(end, segment.p_offset + segment.p_filesz);
		struct span wanted;
		bool same;

		if (!segment_is_code(&segment) || from >= to || from - code->offset >= page ||
		    end - to >= page)
			continue;
		wanted = span_part(image->file, from, to - from);
		same = holds_bytes(pid, code->start + (from - code->offset), wanted);
		if (image->is_mapped)
			file_release_pages(wanted);
		return same;
	}
	return false;
}

/* The offset in the file of the page at ADDRESS, if it has any code. */
static bool code_page_offset(const struct image *image, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++)
		if (segment_is_code(&segment) &&
		    address + (uint64_t)getpagesize() > segment.p_vaddr &&
		    address < segment.p_vaddr + segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	return false;
}

/* Segments can share a page of the file, so the neighbour may be any of those at its offset. */
bool loaded_has_moved_code(uint32_t pid, struct vma *code, const struct vma *neighbour,
			   const struct image *image)
{
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++) {
		uint64_t address = code->start - neighbour->start + neighbour->offset -
				   segment.p_offset + segment.p_vaddr;

		if (segment.p_type == PT_LOAD &&
		    neighbour->offset + (uint64_t)getpagesize() > segment.p_offset &&
		    neighbour->offset < segment.p_offset + segment.p_filesz &&
		    code_page_offset(image, address, &code->offset) &&
		    loaded_has_code(pid, code, image))
			return true;
	}
	return false;
}
