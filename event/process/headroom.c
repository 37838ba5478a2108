#include "event/process/headroom.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

#define UNKNOWN UINT64_MAX

/* Where one version of cgroups is mounted, and what it calls things. */
struct hierarchy {
	const char *mount, *limit, *usage, *cache_keys;
};

static const struct hierarchy version_1 = { "/memory", "limit_in_bytes", "usage_in_bytes",
					    "total_active_file,total_inactive_file" };
static const struct hierarchy version_2 = { "", "max", "current", "active_file,inactive_file" };

/* The sum of the numbers on those lines of a file that start with one of KEYS, or OTHERWISE. */
static uint64_t sum_of(const char *path, const char *keys, uint64_t otherwise)
{
	struct lines lines;
	uint64_t sum = 0, value;
	char key[32];

	lines_init(&lines, file_open(path, 0));
	if (lines.fd < 0)
		return otherwise;
	for (const char *line; (line = lines_next(&lines));)
		if (word_next(&line, key, sizeof(key)) && list_has(keys, key) &&
		    scan_decimal(&(const char *){ skip_blanks(line) }, &value))
			otherwise = sum += value;
	close(lines.fd);
	return otherwise;
}

/*
 * MemAvailable, from Linux 3.14 on, counts on slab that a root in RAM pins: on a small board,
 * nearly half of what it promises. "Cached" would count tmpfs, which cannot be dropped either.
 */
static uint64_t left_in_machine(void)
{
	uint64_t available = sum_of("/proc/meminfo", "MemAvailable:", UNKNOWN);
	uint64_t reserve = (uint64_t)file_read_number("/proc/sys/vm/min_free_kbytes", 0);
	uint64_t kib = sum_of("/proc/meminfo", "MemFree:,Active(file):,Inactive(file):", UNKNOWN);

	if (kib == UNKNOWN)
		return UNKNOWN;
	kib -= MIN(kib, reserve);
	return MIN(kib, available) << 10;
}

static const char *group_file(char path[PATH_MAX], const struct hierarchy *hierarchy,
			      const char *group, const char *name)
{
	text_format(path, PATH_MAX, "/sys/fs/cgroup%s%s/memory.%s", hierarchy->mount, group, name);
	return path;
}

static uint64_t left_in_group(const struct hierarchy *hierarchy, const char *group)
{
	char path[PATH_MAX];
	int64_t limit = file_read_number(group_file(path, hierarchy, group, hierarchy->limit), -1);
	uint64_t used, cached;

	if (limit < 0)
		return UNKNOWN;
	used = (uint64_t)file_read_number(group_file(path, hierarchy, group, hierarchy->usage), 0);
	cached = sum_of(group_file(path, hierarchy, group, "stat"), hierarchy->cache_keys, 0);
	used -= MIN(used, cached);
	return (uint64_t)limit - MIN(used, (uint64_t)limit);
}

/* LINE is "ID:CONTROLLERS:PATH". In a container, the group may be what is mounted as the root. */
static uint64_t left_in_ancestry(char *line)
{
	char *controllers = strchr(line, ':');
	char *group = controllers ? strchr(++controllers, ':') : NULL;
	uint64_t least = UNKNOWN;

	if (!group)
		return UNKNOWN;
	*group++ = '\0';
	if (*controllers && !list_has(controllers, "memory"))
		return UNKNOWN;
	for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
		uint64_t left;

		*end = '\0';
		left = left_in_group(*controllers ? &version_1 : &version_2, group);
		least = MIN(least, left);
	}
	return least;
}

uint64_t headroom_bytes(void)
{
	uint64_t least = left_in_machine();
	struct lines lines;

	lines_init(&lines, file_open("/proc/self/cgroup", 0));
	if (lines.fd < 0)
		return least;
	for (char *line; (line = lines_next(&lines));) {
		uint64_t left = left_in_ancestry(line);

		least = MIN(least, left);
	}
	close(lines.fd);
	return least;
}

void headroom_volunteer(void)
{
	int fd = file_open("/proc/self/oom_score_adj", O_WRONLY);

	if (fd < 0)
		return;
	(void)!write(fd, "1000", 4);
	close(fd);
}
