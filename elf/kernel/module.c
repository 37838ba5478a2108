#include "elf/kernel/module.h"

#include <limits.h>
#include <string.h>

#include "base/folder.h"
#include "base/modules.h"
#include "base/text.h"
#include "elf/layout.h"
#include "elf/lookup.h"

struct hunt {
	struct module_search *search;
	struct image *found;
	bool other_build, done;
	char name[MODULE_NAME_LIMIT];
	char path[PATH_MAX];
};

/* For files without a build ID. A debug file has the size of the code, but not its bytes. */
static bool have_same_code(const struct image *a, const struct image *b)
{
	struct section first, second;

	image_find_section(a, ".text", &first);
	image_find_section(b, ".text", &second);
	return first.header.sh_size == second.header.sh_size &&
	       (!first.bytes.size || !second.bytes.size ||
		!memcmp(first.bytes.data, second.bytes.data, first.bytes.size));
}

static void try_file(struct hunt *hunt)
{
	struct module_search *search = hunt->search;
	const struct build_id *id = hunt->found->elf ? &hunt->found->build_id : &search->id;
	struct image image;

	if (!image_open_path(&image, hunt->path)) {
		search->packing = MAX(search->packing, image.packing);
		return;
	}
	if (((id->size || hunt->found->elf) && !build_id_equal(id, &image.build_id)) ||
	    (!id->size && hunt->found->elf && !have_same_code(hunt->found, &image))) {
		hunt->other_build = true;
	} else if (!hunt->found->elf && image.type == ET_REL && search->useful(&image)) {
		*hunt->found = image;
		hunt->done = search->id.size;
		return;
	}
	image_close(&image);
}

static bool has_its_name(const struct hunt *hunt, const char *file)
{
	const char *ending = file + strcspn(file, ".");
	char name[MODULE_NAME_LIMIT];

	if (!starts_with(ending, ".ko") && !starts_with(ending, ".debug"))
		return false;
	module_name(file, name);
	return !strcmp(name, hunt->name);
}

static bool see_file(void *context, const char *name)
{
	struct hunt *hunt = context;

	if (has_its_name(hunt, name))
		try_file(hunt);
	return !hunt->done;
}

/* A folder that is no root of a system, such as a build tree, is searched whole if IS_LOOSE. */
static void search_root(struct hunt *hunt, const char *root, bool is_loose)
{
	const struct module_search *search = hunt->search;

	if (*search->name == '/' && !hunt->done &&
	    text_format(hunt->path, sizeof(hunt->path), "%s%s", root, search->name))
		try_file(hunt);
	for (uint32_t i = 0; i < 2 && !hunt->done; i++)
		if (text_format(hunt->path, sizeof(hunt->path), "%s%s/lib/modules/%s", root,
				i ? "/usr" : "", search->release ? search->release : ""))
			folder_walk(hunt->path, see_file, hunt);
	if (is_loose && !hunt->done && !hunt->found->elf &&
	    text_format(hunt->path, sizeof(hunt->path), "%s", root))
		folder_walk(hunt->path, see_file, hunt);
}

enum dso_problem module_find(struct module_search *search, struct image *found)
{
	const struct search_paths *paths = search->paths;
	struct hunt hunt = { .search = search, .found = found };
	char root[PATH_MAX];

	*found = (struct image){ 0 };
	module_name(search->name, hunt.name);
	hunt.done = locate_by_build_id(paths, &search->id, search->useful, found);
	for (uint32_t i = 0; locate_debug_folder(paths, i, root, sizeof(root)); i++)
		if (search->in_system || strcmp(root, DEBUG_FOLDER) != 0)
			search_root(&hunt, root, i < paths->debug_dir_count);
	if (search->in_system)
		search_root(&hunt, "", false);
	if (found->elf && (hunt.done || !hunt.other_build))
		return PROBLEM_NONE;
	image_close(found);
	return hunt.other_build ? PROBLEM_OTHER_BUILD : PROBLEM_MISSING;
}

bool module_open(const struct dsos *dsos, struct dso *dso, locate_test *useful,
		 struct module_file *file)
{
	/* A file that cannot be checked is taken only from where the user pointed. */
	struct module_search search = { .paths = &dsos->paths,
					.name = dso->path,
					.release = dsos->origin.release,
					.id = dso->build_id,
					.in_system = dso->build_id.size,
					.useful = useful };

	dso->file_problem = module_find(&search, &file->image);
	dso->packing = search.packing;
	file->trusted_size = layout_trusted_size(&file->image);
	if (file->image.elf && !file->trusted_size) {
		dso->file_problem = PROBLEM_NO_ANCHOR;
		image_close(&file->image);
	}
	return !dso->file_problem;
}

bool module_place(const void *context, const struct query *query, uint64_t *address)
{
	*address = LAYOUT_BASE + query->offset;
	return query->offset < ((const struct module_file *)context)->trusted_size;
}

const char *module_remedy(const struct dso *dso, const struct search_paths *paths)
{
	if (dso->file_problem == PROBLEM_NO_ANCHOR)
		return "the kernel put stubs of unknown size before its code; only --kallsyms names it";
	if (dso->packing)
		return unpack_explain(dso->packing);
	if (dso->file_problem == PROBLEM_OTHER_BUILD)
		return "the .ko here is another build; give the one that ran with --debug-dir DIR";
	return paths->symfs ? "give its unstripped .ko with --debug-dir DIR"
			    : "give its unstripped .ko with --symfs DIR or --debug-dir DIR";
}
