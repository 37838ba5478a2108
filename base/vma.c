#include "base/vma.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

bool vma_open(struct lines *lines, uint32_t tid)
{
	char path[32];

	text_format(path, sizeof(path), "/proc/%u/maps", tid);
	lines_init(lines, file_open(tid ? path : "/proc/self/maps", 0));
	return lines->fd >= 0;
}

int vma_open_memory(uint32_t pid)
{
	char path[32];

	text_format(path, sizeof(path), "/proc/%u/mem", pid);
	return file_open(path, 0);
}

static bool parse_line(const char *line, struct vma *vma)
{
	uint64_t device_major, device_minor;

	if (!scan_hex(&line, &vma->start) || !skip_prefix(&line, "-") ||
	    !scan_hex(&line, &vma->end) || strnlen(line, 6) < 6)
		return false;
	vma->protection = (line[3] == 'x' ? PROT_EXEC : 0) | (line[1] == 'r' ? PROT_READ : 0) |
			  (line[2] == 'w' ? PROT_WRITE : 0);
	vma->is_shared = line[4] == 's';
	line += 6;
	if (!scan_hex(&line, &vma->offset) || !skip_prefix(&line, " ") ||
	    !scan_hex(&line, &device_major) || !skip_prefix(&line, ":") ||
	    !scan_hex(&line, &device_minor) || !skip_prefix(&line, " ") ||
	    !scan_decimal(&line, &vma->inode))
		return false;
	vma->device = makedev((uint32_t)device_major, (uint32_t)device_minor);
	vma->path = skip_blanks(line);
	return true;
}

bool vma_next(struct lines *lines, struct vma *vma)
{
	for (const char *line; (line = lines_next(lines));)
		if (parse_line(line, vma))
			return true;
	return false;
}

bool vma_find(uint32_t tid, uint64_t address, struct vma *vma)
{
	struct lines lines;
	bool found = false;

	if (!vma_open(&lines, tid))
		return false;
	while (!found && vma_next(&lines, vma))
		found = address < vma->end;
	close(lines.fd);
	vma->path = "";
	return found && address >= vma->start;
}

bool vma_is_anonymous(const char *path)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "[heap]",
						 "[stack", "[anon",	"/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (starts_with(path, anonymous[i]))
			return true;
	return false;
}
