#include "event/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
	const char *type, *path;
	int fd; /* the descriptor to replace with the folder */
};

/* Runs in a child that has its own mounts but shares our descriptors. */
static int mount_and_open(void *argument)
{
	/* Any folder will do, as nobody else sees it covered. */
	static const char *const places[] = { "/sys", "/proc", "/dev", "/bin" };
	const struct request *request = argument;

	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		return 1;
	for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		bool ok;
		int fd;

		if (mount("none", places[i], request->type, 0, NULL) || chdir(places[i]))
			continue;
		fd = open(request->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		ok = fd >= 0 && dup3(fd, request->fd, O_CLOEXEC) >= 0;
		close(fd);
		return !ok;
	}
	return 1;
}

int mounts_open_private(const char *type, const char *path)
{
	struct request request = { type, path, open("/", O_RDONLY | O_CLOEXEC) };
	_Alignas(16) char stack[32 << 10];
	int status = 1;
	pid_t child;

	if (request.fd < 0)
		return -1;
	child = clone(mount_and_open, stack + sizeof(stack), CLONE_FILES, &request);
	while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR)
		;
	if (!status)
		return request.fd;
	close(request.fd);
	return -1;
}
