#include "elf/kernel/vmlinux.h"

#include <limits.h>

#include "base/text.h"
#include "elf/kernel/kernel.h"
#include "elf/locate.h"
#include "elf/symtab.h"

bool vmlinux_check(const char *path, struct error *error)
{
	struct image image;

	if (!path)
		return true;
	if (!image_open_path(&image, path)) {
		image_explain(&image, path,
			      "-k takes the uncompressed vmlinux from the kernel's build", error);
		return false;
	}
	image_close(&image);
	return true;
}

static bool try_vmlinux(const struct origin *origin, const char *path, struct image *image)
{
	if (image_open_path(image, path) && image_has_symtab(image) &&
	    (!origin->kernel_id.size || build_id_equal(&image->build_id, &origin->kernel_id)))
		return true;
	image_close(image);
	return false;
}

bool vmlinux_find(const struct search_paths *paths, const struct origin *origin,
		  struct image *image)
{
	/* What goes before and after the release; without the second, the release is left out. */
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux", NULL },
		{ "/vmlinux", NULL },
	};
	char folder[PATH_MAX], path[PATH_MAX];
	bool more = true;

	if (locate_by_build_id(paths, &origin->kernel_id, image_has_symtab, image))
		return true;
	for (uint32_t i = 0; more; i++) {
		more = locate_debug_folder(paths, i, folder, sizeof(folder));
		for (size_t j = 0; j < ARRAY_SIZE(places); j++)
			if (text_format(path, sizeof(path), "%s%s%s%s", more ? folder : "",
					places[j][0],
					places[j][1] && origin->release ? origin->release : "",
					places[j][1] ? places[j][1] : "") &&
			    try_vmlinux(origin, path, image))
				return true;
	}
	return false;
}

enum dso_problem kernel_open_image(const struct dsos *dsos, struct image *image, uint64_t *shift)
{
	const struct origin *origin = &dsos->origin;
	struct elf_symbol anchor = { 0 };
	enum dso_problem problem;
	struct symtab table;

	*image = (struct image){ 0 };
	if (dsos->paths.vmlinux
		    ? !image_open_path(image, dsos->paths.vmlinux)
		    : !origin->kernel_id.size || !vmlinux_find(&dsos->paths, origin, image))
		return PROBLEM_MISSING;
	if (!symtab_open(&table, image, SHT_SYMTAB) ||
	    !symtab_find(&table, origin->anchor, &anchor))
		anchor.address = 0;
	problem = kernel_find_shift(origin, anchor.address, shift);
	if (origin->kernel_id.size && !build_id_equal(&origin->kernel_id, &image->build_id))
		problem = PROBLEM_OTHER_BUILD;
	if (problem)
		image_close(image);
	return problem;
}

const char *vmlinux_remedy(enum dso_problem problem)
{
	return problem == PROBLEM_OTHER_BUILD
		       ? "the symbols at hand are of another build; give its own with --kallsyms or -k"
		       : "give the kernel's symbols with --kallsyms FILE or -k VMLINUX";
}
