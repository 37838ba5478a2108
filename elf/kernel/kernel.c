#include "elf/kernel/kernel.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/kernel/kallsyms.h"
#include "elf/kernel/running.h"
#include "elf/locate.h"
#include "elf/symtab.h"

/* KASLR moves a kernel by whole pages. */
enum {
	SHIFT_UNIT = 4096
};

bool kernel_check_paths(const struct search_paths *paths, struct error *error)
{
	enum kallsyms_status status = KALLSYMS_OK;
	const char *anchor = NULL;
	struct image image;
	uint64_t address;

	if (paths->kallsyms)
		status = kallsyms_find_anchor(paths->kallsyms, &anchor, &address);
	if (status == KALLSYMS_UNREADABLE)
		return fail(
			error, "%s: %s; --kallsyms takes a copy of /proc/kallsyms or a System.map",
			paths->kallsyms, errno == ENODEV ? "not a regular file" : strerror(errno));
	if (status == KALLSYMS_EMPTY)
		return fail(error,
			    "%s: has no line like 'c0008000 T _text'; --kallsyms takes a copy of "
			    "/proc/kallsyms or a System.map, as plain text (not UTF-16)",
			    paths->kallsyms);
	if (status == KALLSYMS_HIDDEN)
		return fail(error,
			    "%s: every address is zero; copy it again as root, with "
			    "kernel.kptr_restrict below 2",
			    paths->kallsyms);
	if (!paths->vmlinux)
		return true;
	if (!image_open_path(&image, paths->vmlinux)) {
		image_explain(&image, paths->vmlinux,
			      "-k takes the uncompressed vmlinux from the kernel's build", error);
		return false;
	}
	image_close(&image);
	return true;
}

/* Where the sampled kernel lay is unknown; this says whether it can be taken as unmoved. */
static bool surely_unmoved(const struct origin *origin)
{
	char line[4096];

	if (arch_of_name(origin->machine)->fixed_kernel)
		return true;
	return origin->live && file_read_text("/proc/cmdline", line, sizeof(line)) &&
	       strstr(line, "nokaslr");
}

/* ADDRESS is the anchor's in the source of names, or 0 if it is not there. */
static enum dso_problem find_shift(const struct origin *origin, uint64_t address, uint64_t *shift)
{
	*shift = 0;
	if (!origin->anchor_address || !address)
		return surely_unmoved(origin) ? PROBLEM_NONE : PROBLEM_NO_ANCHOR;
	*shift = address - origin->anchor_address;
	return *shift % SHIFT_UNIT ? PROBLEM_OTHER_BUILD : PROBLEM_NONE;
}

enum dso_problem kernel_open_list(const struct dsos *dsos, struct kernel_list *list)
{
	const struct origin *origin = &dsos->origin;
	const char *anchor = origin->anchor[0] ? origin->anchor : NULL;
	enum kallsyms_status status;
	enum dso_problem problem;
	uint64_t address;

	*list = (struct kernel_list){ .path = dsos->paths.kallsyms };
	if (!list->path || !strcmp(list->path, KALLSYMS_PATH)) {
		if (!kernel_is_running(origin))
			return PROBLEM_OTHER_BUILD;
		list->path = KALLSYMS_PATH;
		list->is_running = true;
		list->is_same_boot =
			origin->live || !origin->finished ||
			origin->finished > clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	}
	status = kallsyms_find_anchor(list->path, &anchor, &address);
	if (status)
		return status == KALLSYMS_HIDDEN ? PROBLEM_HIDDEN : PROBLEM_MISSING;
	if (list->is_same_boot && (origin->live || !origin->anchor_address))
		return PROBLEM_NONE;
	problem = find_shift(origin, address, &list->shift);
	list->is_same_boot = !list->shift && (list->is_same_boot || !list->is_running);
	return problem;
}

static bool try_vmlinux(const struct origin *origin, const char *path, struct image *image)
{
	if (image_open_path(image, path) && build_id_equal(&image->build_id, &origin->kernel_id) &&
	    image_has_symtab(image))
		return true;
	image_close(image);
	return false;
}

static bool find_vmlinux(const struct dsos *dsos, struct image *image)
{
	/* What goes before and after the release; without the second, the release is left out. */
	static const char *const places[][2] = {
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux", NULL },
		{ "/vmlinux", NULL },
	};
	const struct origin *origin = &dsos->origin;
	char folder[PATH_MAX], path[PATH_MAX];
	bool more = origin->kernel_id.size;

	if (locate_by_build_id(&dsos->paths, &origin->kernel_id, image_has_symtab, image))
		return true;
	for (uint32_t i = 0; more; i++) {
		more = locate_debug_folder(&dsos->paths, i, folder, sizeof(folder));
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
	if (dsos->paths.vmlinux ? !image_open_path(image, dsos->paths.vmlinux)
				: !find_vmlinux(dsos, image))
		return PROBLEM_MISSING;
	if (!symtab_open(&table, image, SHT_SYMTAB) ||
	    !symtab_find(&table, origin->anchor, &anchor))
		anchor.address = 0;
	problem = find_shift(origin, anchor.address, shift);
	if (origin->kernel_id.size && !build_id_equal(&origin->kernel_id, &image->build_id))
		problem = PROBLEM_OTHER_BUILD;
	if (problem)
		image_close(image);
	return problem;
}
