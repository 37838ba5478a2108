#include "base/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum {
	LINK_LIMIT = 40, /* as in the kernel */
	FOREIGN_LINK = EMLINK /* no open or write gives this */
};

static bool is_in_proc(const struct stat *status)
{
	struct stat self;

	return !lstat("/proc/self", &self) && self.st_dev == status->st_dev;
}

static bool enter(struct destination *to, const char *name, int flags)
{
	int folder = openat(to->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	destination_close(to);
	to->folder = folder;
	return folder >= 0;
}

/*
 * Looks at the entry `name`, and gives the length of its TARGET if it is a link to follow, else 0.
 * Owner and target are read from one descriptor, so the link cannot be swapped between the two.
 */
static ssize_t inspect(struct destination *to, char target[PATH_MAX])
{
	int fd = openat(to->folder, to->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	ssize_t length = 0;

	to->exists = fd >= 0 && !fstatat(fd, "", &to->status, AT_EMPTY_PATH);
	to->is_proc_link = false;
	if (!to->exists) {
		length = errno == ENOENT ? 0 : -1;
	} else if (S_ISLNK(to->status.st_mode) && !(to->is_proc_link = is_in_proc(&to->status))) {
		errno = FOREIGN_LINK;
		length = to->status.st_uid && to->status.st_uid != geteuid()
				 ? -1
				 : readlinkat(fd, "", target, PATH_MAX);
	}
	if (fd >= 0)
		close(fd);
	return length;
}

static bool refuse(int cause)
{
	errno = cause;
	return false;
}

/* Walks PATH from `folder`, up to its last part. *LINKS counts those that have been followed. */
static bool walk(struct destination *to, const char *path, uint32_t *links)
{
	if (*path == '/' && !enter(to, "/", 0))
		return false;
	for (;;) {
		char target[PATH_MAX + 1];
		size_t size;
		ssize_t length;

		path += strspn(path, "/");
		size = strcspn(path, "/");
		if (!text_format(to->name, sizeof(to->name), "%.*s", size ? (int)size : 1,
				 size ? path : "."))
			return refuse(ENAMETOOLONG);
		path += size;
		length = inspect(to, target);
		if (length < 0)
			return false;
		target[length] = '\0';
		if (length && ++*links > LINK_LIMIT)
			return refuse(ELOOP);
		if (length && !walk(to, target, links))
			return false;
		if (!*path)
			return true;
		if (!enter(to, to->name, to->is_proc_link ? 0 : O_NOFOLLOW))
			return false;
	}
}

bool destination_find(struct destination *to, const char *path)
{
	to->folder = AT_FDCWD;
	return walk(to, path, &(uint32_t){ 0 });
}

int destination_open(const struct destination *to, mode_t mode)
{
	return openat(to->folder, to->name,
		      O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
			      (to->is_proc_link ? 0 : O_NOFOLLOW),
		      mode);
}

void destination_close(struct destination *to)
{
	if (to->folder >= 0)
		close(to->folder);
	to->folder = -1;
}

const char *destination_explain(int cause)
{
	return cause == FOREIGN_LINK ? "it leads through a link that belongs to another user"
				     : strerror(cause);
}
