#include "base/durable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/out.h"
#include "base/text.h"

static const char *beside(const struct destination *to, const char *ending, char name[NAME_MAX + 1])
{
	text_format(name, NAME_MAX + 1, "%s.%s", to->name, ending);
	return name;
}

bool durable_find(struct destination *to, const char *path)
{
	if (!destination_find(to, path) || faccessat(to->folder, ".", R_OK | W_OK, 0))
		return false;
	errno = ENAMETOOLONG;
	return strlen(to->name) + strlen(".older") <= NAME_MAX;
}

/* What has that name is left from a reset, or was planted, so it is never opened. */
static int write_new(const struct destination *to, const char *name, struct span contents)
{
	struct out out;

	unlinkat(to->folder, name, 0);
	out_init(&out, openat(to->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      to->exists ? to->status.st_mode & 0666 : 0666));
	if (out.fd < 0)
		return errno;
	out_bytes(&out, contents.data, contents.size);
	if (out_flush(&out) && fsync(out.fd))
		out.error = errno;
	close(out.fd);
	return out.error;
}

/* A link leaves no instant without the file. FAT has none, so there it is renamed. */
static bool set_aside(const struct destination *to)
{
	char old[NAME_MAX + 1], older[NAME_MAX + 1];
	int folder = to->folder;

	renameat(folder, beside(to, "old", old), folder, beside(to, "older", older));
	return !linkat(folder, to->name, folder, old, 0) ||
	       !renameat(folder, to->name, folder, old) || errno == ENOENT;
}

int durable_replace(const struct destination *to, struct span contents, bool sets_aside)
{
	int folder = openat(to->folder, ".", O_RDONLY | O_CLOEXEC), cause;
	char name[NAME_MAX + 1];

	if (folder < 0)
		return errno;
	/* Another writer of this file would rename our half-written one. */
	flock(folder, LOCK_EX);
	cause = write_new(to, beside(to, "new", name), contents);
	if (!cause && ((sets_aside && !set_aside(to)) || renameat(folder, name, folder, to->name)))
		cause = errno;
	if (cause)
		unlinkat(folder, name, 0);
	else
		fsync(folder);
	close(folder);
	return cause;
}
