#include "event/trace/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "event/names.h"
#include "event/process/mounts.h"

enum {
	FORMAT_LIMIT = 1 << 20
};

/* The state of a search for tracepoints. */
struct search {
	struct recording *recording;
	struct event_attr attr;
	const char *name_pattern;
};

static int open_below(int directory, const char *path)
{
	return shortage_if_negative(openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

/* Gives back FD if it is a folder with tracepoints, and closes it if not. */
static int keep_if_tracefs(int fd)
{
	if (fd < 0 || !faccessat(fd, "events", X_OK, 0))
		return fd;
	close(fd);
	return -1;
}

int tracefs_open(struct error *error)
{
	int fd = keep_if_tracefs(open_below(AT_FDCWD, "/sys/kernel/tracing"));

	if (fd < 0)
		fd = keep_if_tracefs(open_below(AT_FDCWD, "/sys/kernel/debug/tracing"));
	if (fd < 0)
		fd = keep_if_tracefs(mounts_open_private("tracefs", "."));
	if (fd < 0) /* before Linux 4.1 */
		fd = keep_if_tracefs(mounts_open_private("debugfs", "tracing"));
	if (fd < 0)
		error_set(error, "cannot read the kernel's tracepoints: %s",
			  geteuid() ? "tracefs is not open to this user; run as root"
				    : "there is no tracefs; the kernel needs CONFIG_FTRACE and "
				      "CONFIG_EVENT_TRACING");
	return fd;
}

bool tracefs_read(int directory, const char *path, struct bytes *into)
{
	int fd = shortage_if_negative(openat(directory, path, O_RDONLY | O_CLOEXEC));
	bool ok = fd >= 0 && file_read_all(fd, into, into->array.count + FORMAT_LIMIT);

	if (fd >= 0)
		close(fd);
	return ok;
}

/* False only if memory ran out. An entry that is no tracepoint is passed over. */
static bool add_tracepoint(struct search *search, int directory, const char *system,
			   const char *name)
{
	struct arena *arena = &search->recording->arena;
	struct bytes text = { 0 };
	char path[2 * NAME_MAX + 2];
	const char *format, *id;
	struct event *event;

	text_format(path, sizeof(path), "%s/format", name);
	if (!tracefs_read(directory, path, &text)) {
		bytes_free(&text);
		return errno != ENOMEM;
	}
	format = arena_copy(arena, text.array.items, text.array.count);
	bytes_free(&text);
	id = format ? strstr(format, "\nID: ") : NULL;
	if (!id || !skip_prefix(&id, "\nID: ") || !scan_decimal(&id, &search->attr.config))
		return format != NULL;
	text_format(path, sizeof(path), "%s:%s", system, name);
	name = arena_string(arena, path);
	system = arena_string(arena, system);
	event = name && system ? recording_add_event(search->recording, &search->attr) : NULL;
	if (event)
		*event = (struct event){ search->attr, name, format, system, true };
	return event != NULL;
}

/* Visits what matches PATTERN in FD: systems if SYSTEM is NULL, else its tracepoints. */
static bool search_folder(struct search *search, int fd, const char *system, const char *pattern)
{
	DIR *folder = fd < 0 ? NULL : shortage_if_null(fdopendir(fd));
	bool ok = true;

	for (struct dirent *entry; ok && folder && (entry = readdir(folder));) {
		if (!glob_matches(pattern, entry->d_name) || entry->d_name[0] == '.')
			continue;
		if (system)
			ok = add_tracepoint(search, fd, system, entry->d_name);
		else
			ok = search_folder(search, open_below(fd, entry->d_name), entry->d_name,
					   search->name_pattern);
	}
	if (folder)
		closedir(folder);
	return ok;
}

bool tracefs_add_events(struct recording *recording, const char *pattern,
			const struct event_attr *attr, struct error *error)
{
	struct search search = { recording, *attr, strchr(pattern, ':') + 1 };
	uint32_t before = recording->events.count;
	char system[EVENT_NAME_LIMIT];
	int top = tracefs_open(error);
	bool ok;

	if (top < 0)
		return false;
	search.attr.type = TYPE_TRACEPOINT;
	text_format(system, sizeof(system), "%.*s", (int)strcspn(pattern, ":"), pattern);
	ok = search_folder(&search, open_below(top, "events"), NULL, system);
	close(top);
	if (!ok)
		return fail_memory(error);
	return recording->events.count > before ||
	       fail(error,
		    "unknown tracepoint '%s'; /sys/kernel/tracing/available_events lists them "
		    "(an event's modifiers are u, k, h and p)",
		    pattern);
}
