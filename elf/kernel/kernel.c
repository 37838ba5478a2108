#include "elf/kernel/kernel.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "elf/kernel/kallsyms.h"
#include "elf/kernel/running.h"

/* KASLR moves a kernel by whole pages. */
enum {
	SHIFT_UNIT = 4096
};

bool kernel_check_paths(const struct search_paths *paths, struct error *error)
{
	enum kallsyms_status status = KALLSYMS_OK;
	const char *anchor = NULL;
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

enum dso_problem kernel_find_shift(const struct origin *origin, uint64_t address, uint64_t *shift)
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
			return list->path ? PROBLEM_OTHER_BUILD : PROBLEM_MISSING;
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
	problem = kernel_find_shift(origin, address, &list->shift);
	list->is_same_boot = !list->shift && (list->is_same_boot || !list->is_running);
	return problem;
}
