#include "event/process/procfs.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

enum {
	PATH_SIZE = 48
};

static const char *task_path(char path[PATH_SIZE], uint32_t tid, const char *name)
{
	text_format(path, PATH_SIZE, "/proc/%u/%s", tid, name);
	return path;
}

int procfs_open(uint32_t tid, const char *name)
{
	char path[PATH_SIZE];

	return file_open(task_path(path, tid, name), 0);
}

bool procfs_read(uint32_t tid, const char *name, char *text, size_t size)
{
	char path[PATH_SIZE];

	return file_read_text(task_path(path, tid, name), text, size);
}

bool procfs_list(uint32_t pid, struct array *into)
{
	int fd = pid ? procfs_open(pid, "task") : file_open("/proc/.", 0);
	DIR *folder = shortage_if_null(fdopendir(fd));
	bool ok = true;

	if (!folder)
		return false;
	for (struct dirent *entry; ok && (entry = readdir(folder));) {
		uint64_t number;

		if (parse_decimal(entry->d_name, &number))
			ok = array_append(into, &(uint32_t){ (uint32_t)number }, 1,
					  sizeof(uint32_t));
	}
	closedir(folder);
	return ok;
}

bool procfs_comm(uint32_t tid, char comm[COMM_SIZE])
{
	/* Newer kernels show more of a kernel thread's name here than records can hold. */
	return procfs_read(tid, "comm", comm, COMM_SIZE);
}

bool procfs_is_named(uint32_t pid, const char *name)
{
	char text[512];

	if (procfs_read(pid, "comm", text, sizeof(text)) && !strcmp(text, name))
		return true;
	return procfs_read(pid, "cmdline", text, sizeof(text)) && text[0] &&
	       (!strcmp(base_name(text), name) || !strcmp(text, name));
}

uint32_t procfs_status(uint32_t tid, const char *key)
{
	struct lines lines;
	uint64_t value = 0;

	lines_init(&lines, procfs_open(tid, "status"));
	if (lines.fd < 0)
		return 0;
	for (const char *line; !value && (line = lines_next(&lines));)
		if (starts_with(line, key) && strrchr(line, '\t'))
			parse_decimal(strrchr(line, '\t') + 1, &value);
	close(lines.fd);
	return (uint32_t)value;
}

/* MIPS has 128 signals, of which the first 64 come last. */
static uint64_t mask_in(const char *line, const char *key)
{
	uint64_t mask = 0;

	if (skip_prefix(&line, key) && strlen(line) >= 16)
		scan_hex(&(const char *){ line + strlen(line) - 16 }, &mask);
	return mask;
}

struct signal_masks procfs_signal_masks(uint32_t tid)
{
	struct signal_masks masks = { 0 };
	struct lines lines;

	lines_init(&lines, procfs_open(tid, "status"));
	if (lines.fd < 0)
		return masks;
	for (const char *line; (line = lines_next(&lines));) {
		masks.pending |= mask_in(line, "SigPnd:") | mask_in(line, "ShdPnd:");
		masks.blocked |= mask_in(line, "SigBlk:");
		masks.ignored |= mask_in(line, "SigIgn:");
		masks.caught |= mask_in(line, "SigCgt:");
	}
	close(lines.fd);
	return masks;
}

/* The file reads "running", or has a number, any arguments, the stack pointer and the pc. */
bool procfs_call(uint32_t tid, struct procfs_call *call)
{
	uint64_t number, words[ARRAY_SIZE(call->arguments) + 2];
	char text[256];
	const char *rest = text;
	size_t count = 0;

	*call = (struct procfs_call){ .number = -1 };
	if (!procfs_read(tid, "syscall", text, sizeof(text)))
		return false;
	if (scan_decimal(&rest, &number))
		call->number = (int64_t)number;
	rest += strcspn(rest, " ");
	while (count < ARRAY_SIZE(words) && skip_prefix(&rest, " ") &&
	       scan_hex(&rest, &words[count]))
		count++;
	if (count < 2)
		return false;
	memcpy(call->arguments, words, (count - 2) * sizeof(*words));
	call->sp = words[count - 2];
	call->pc = words[count - 1];
	return call->pc != 0;
}

bool procfs_is_running(uint32_t tid)
{
	char text[128];
	const char *name_end;

	if (!procfs_read(tid, "stat", text, sizeof(text)))
		return false;
	name_end = strrchr(text, ')');
	return name_end && !starts_with(name_end, ") Z") && !starts_with(name_end, ") X");
}
