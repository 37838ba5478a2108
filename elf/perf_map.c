#include "elf/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

/* File times lag the clock by up to a tick. */
#define TIME_SLACK (20 * NS_PER_MS)

/* Of the file's bytes, and of the addresses that its lines cover, counted line by line. */
enum {
	MAP_LIMIT = 1 << 30
};

/* Anyone can write to /tmp, so a map counts only if it is root's, ours or its process's. */
static int open_trusted(const char *path, uint32_t pid)
{
	struct stat status, process;
	int fd = file_open_regular(path, O_NOFOLLOW, &status);
	char folder[24];

	text_format(folder, sizeof(folder), "/proc/%u", pid);
	if (fd < 0 || !status.st_uid || status.st_uid == geteuid() ||
	    (file_status(folder, &process) && process.st_uid == status.st_uid))
		return fd;
	close(fd);
	errno = EACCES;
	return -1;
}

int perf_map_open_live(uint32_t pid, uint32_t namespace_pid)
{
	char path[64];

	text_format(path, sizeof(path), "/proc/%u/root/tmp/perf-%u.map", pid,
		    namespace_pid ? namespace_pid : pid);
	return open_trusted(path, pid);
}

/* A line is "START SIZE name", the numbers in hexadecimal. Gives how many addresses it has. */
static uint32_t take_line(const char *line, struct nearest *nearest, struct arena *arena)
{
	struct candidate entry = { .sized = true };
	uint32_t count = 0;
	uint64_t size;

	line = skip_blanks(line);
	if (!scan_hex(&line, &entry.start) || skip_blanks(line) == line)
		return 0;
	line = skip_blanks(line);
	if (!scan_hex(&line, &size) || skip_blanks(line) == line)
		return 0;
	entry.end = entry.start + size;
	for (uint32_t i = nearest_slot(nearest, entry.start);
	     i < nearest->count && nearest->addresses[i] < entry.end; i++, count++) {
		if (!entry.name)
			entry.name = arena_string(arena, skip_blanks(line));
		nearest->last[i] = entry;
	}
	return count;
}

enum dso_problem perf_map_find(const struct dsos *dsos, const struct dso *dso,
			       struct nearest *nearest, struct arena *arena)
{
	const char *symfs = dsos->paths.symfs;
	enum dso_problem problem = PROBLEM_NONE;
	char path[PATH_MAX];
	struct stat status;
	struct lines lines;
	uint32_t covered = 0;
	int fd = dso->map_fd;

	text_format(path, sizeof(path), "%s%s", symfs ? symfs : "", dso->path);
	if (fd < 0)
		fd = symfs ? file_open_regular(path, O_NOFOLLOW, &status)
			   : open_trusted(path, dso->pid);
	if (fd < 0)
		return problem_of_errno();
	/* A map older than its process was left by an earlier one with that pid. */
	if (fstat(fd, &status) || timespec_ns(status.st_mtim) + TIME_SLACK < dso->process_started)
		problem = PROBLEM_OTHER_BUILD;
	else if (status.st_size > MAP_LIMIT)
		problem = PROBLEM_TOO_LARGE;
	lseek(fd, 0, SEEK_SET);
	lines_init(&lines, fd);
	for (const char *line; !problem && (line = lines_next(&lines));)
		if ((covered += take_line(line, nearest, arena)) > MAP_LIMIT)
			problem = PROBLEM_TOO_LARGE;
	if (fd != dso->map_fd)
		close(fd);
	return problem;
}
