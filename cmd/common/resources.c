#include "cmd/common/resources.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "base/file.h"
#include "elf/kernel/kernel.h"
#include "elf/kernel/vmlinux.h"
#include "event/process/headroom.h"

enum {
	SMALLEST_BUDGET = 1 << 20,
	LEAST_DEFAULT = 4 << 20,
	MOST_DEFAULT = 1 << 30,
	RAM_PART = 8,
	HEADROOM_PART = 3 /* the rest is for the board's own work, and the pages of files */
};

static const char *flag_debug_dir(const char *text, void *field)
{
	struct search_paths *paths = CONTAINER_OF(field, struct search_paths, debug_dirs);

	if (paths->debug_dir_count == ARRAY_SIZE(paths->debug_dirs))
		return "at most 8 folders";
	return flag_text(text, &paths->debug_dirs[paths->debug_dir_count++]);
}

const struct flag path_flags[] = {
	FLAG(0, "symfs", VALUE, flag_text, struct search_paths, symfs),
	FLAG(0, "debug-dir", VALUE, flag_debug_dir, struct search_paths, debug_dirs),
	FLAG(0, "kallsyms", VALUE, flag_text, struct search_paths, kallsyms),
	FLAG('k', "vmlinux", VALUE, flag_text, struct search_paths, vmlinux),
	{ 0 },
};

static const char *flag_budget(const char *text, void *field)
{
	return flag_size(text, field) || *(uint64_t *)field < SMALLEST_BUDGET
		       ? "a size of at least 1M, such as 8M"
		       : NULL;
}

const struct flag memory_flags[] = {
	{ "max-memory", flag_budget, 0, 0, VALUE },
	{ 0 },
};

bool folder_check(const char *path, const char *option, struct error *error)
{
	struct stat status;

	errno = ENOTDIR;
	return !path || (file_status(path, &status) && S_ISDIR(status.st_mode)) ||
	       fail(error, "%s: %s; %s takes a folder", path, strerror(errno), option);
}

bool paths_check(const struct search_paths *paths, struct error *error)
{
	for (uint32_t i = 0; i < paths->debug_dir_count; i++)
		if (!folder_check(paths->debug_dirs[i], "--debug-dir", error))
			return false;
	return folder_check(paths->symfs, "--symfs", error) && kernel_check_paths(paths, error) &&
	       vmlinux_check(paths->vmlinux, error);
}

uint64_t memory_budget(uint64_t asked)
{
	struct rlimit data = { RLIM_INFINITY, RLIM_INFINITY };
	struct sysinfo system = { 0 };
	uint64_t share;

	sysinfo(&system);
	getrlimit(RLIMIT_DATA, &data);
	share = (uint64_t)system.totalram * system.mem_unit / RAM_PART;
	if (!asked) {
		asked = headroom_bytes() / HEADROOM_PART;
		asked = MIN(asked, MIN(MAX(share, LEAST_DEFAULT), MOST_DEFAULT));
	}
	return MAX(MIN(asked, data.rlim_cur), SMALLEST_BUDGET);
}
