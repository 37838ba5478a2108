#include "cmd/decode/program.h"

#include <string.h>

#include "base/folder.h"
#include "base/text.h"
#include "elf/debug.h"

enum {
	SMALLEST_PAGE = 4 << 10,
	LARGEST_PAGE = 64 << 10
};

struct hunt {
	const struct site *site;
	struct image *found;
	bool saw_name, is_ambiguous;
	char path[PATH_MAX];
};

/*
 * A mapping starts at the page that holds its segment's start, which need not be the file's
 * start. The log does not give the size of a page.
 */
static uint32_t find_mapping(const struct image *image, const struct site *site, uint64_t *address)
{
	const struct log_mapping *mapping = &site->mapping;
	uint32_t count = 0;
	GElf_Phdr segment;

	for (uint32_t i = 0; image_segment(image, i, &segment); i++)
		for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
			uint64_t start = segment.p_vaddr & -page;
			uint64_t end = (segment.p_vaddr + segment.p_filesz + page - 1) & -page;
			uint64_t found = start + site->address - mapping->start;

			if (!segment_is_code(&segment) || end - start != mapping->size ||
			    mapping->start & (page - 1) ||
			    (image->type == ET_EXEC && start != mapping->start) ||
			    (mapping->pc_offset && site->kind == ADDRESS_EXACT &&
			     mapping->pc_offset != found - segment.p_vaddr + segment.p_offset))
				continue;
			*address = found;
			count++;
			break;
		}
	return count;
}

/* TEXT is like "48 89 <c7> 00", in bytes or words, with the one at ADDRESS marked. */
static bool has_code(const struct image *image, uint64_t address, const char *text)
{
	const char *mark = strchr(text, '<');
	size_t width = strcspn(mark + 1, ">") / 2;

	if (width != 1 && width != 4)
		return true;
	for (const char *at = text; at < mark; at++)
		address -= *at == ' ' && at[1] != ' ' ? width : 0;
	for (const char *word; *(word = text + strspn(text, " <>")); address += width) {
		struct reader in = image_code(image, address);
		uint64_t logged, own = read_sized(&in, (uint32_t)width);

		text = word;
		if (!scan_hex(&text, &logged) || (size_t)(text - word) != 2 * width)
			break;
		if (reader_ok(&in) && own != logged)
			return false;
	}
	return true;
}

bool program_place(const struct image *image, const struct site *site, uint64_t *address)
{
	return find_mapping(image, site, address) == 1 &&
	       (!site->code || has_code(image, *address, site->code));
}

static bool see_file(void *context, const char *name)
{
	struct hunt *hunt = context;
	struct image image;
	uint64_t address;

	if (strcmp(name, hunt->site->mapping.name) != 0 || !image_open_path(&image, hunt->path))
		return true;
	hunt->saw_name = true;
	if (find_mapping(&image, hunt->site, &address)) {
		hunt->is_ambiguous =
			hunt->found->elf &&
			(image.build_id.size
				 ? !build_id_equal(&image.build_id, &hunt->found->build_id)
				 : image_code_hash(&image) != image_code_hash(hunt->found));
		if (!hunt->found->elf ||
		    (image_has_dwarf(&image) && !image_has_dwarf(hunt->found))) {
			image_close(hunt->found);
			*hunt->found = image;
			return !hunt->is_ambiguous;
		}
	}
	image_close(&image);
	return !hunt->is_ambiguous;
}

enum dso_problem program_find(const struct search_paths *paths, const struct site *site,
			      struct image *found)
{
	struct hunt hunt = { site, found, .saw_name = false };

	*found = (struct image){ 0 };
	for (uint32_t i = 0; i <= paths->debug_dir_count && !hunt.is_ambiguous; i++) {
		const char *root = i < paths->debug_dir_count ? paths->debug_dirs[i] : paths->symfs;

		if (root && text_format(hunt.path, sizeof(hunt.path), "%s", root))
			folder_walk(hunt.path, see_file, &hunt);
	}
	if (found->elf && !hunt.is_ambiguous)
		return PROBLEM_NONE;
	image_close(found);
	return hunt.saw_name ? PROBLEM_OTHER_BUILD : PROBLEM_MISSING;
}
