#include "event/process/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

enum {
	CONFIGURE_CREATE = 6 /* FSCONFIG_CMD_CREATE */
};

struct request {
	const char *type, *path;
	int fd; /* the descriptor to replace with the folder */
};

/* Runs in a child that has its own mounts but shares our descriptors. */
static int mount_and_open(void *argument)
{
	const struct request *request = argument;
	bool ok;
	int fd;

	/* There may be no folder but the root. Going up from it leads into what covers it. */
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("none", "/", request->type, 0, NULL) || chdir("/.."))
		return 1;
	fd = file_open(request->path, O_DIRECTORY);
	ok = fd >= 0 && dup3(fd, request->fd, O_CLOEXEC) >= 0;
	close(fd);
	return !ok;
}

static int open_in_child(const char *type, const char *path)
{
	struct request request = { type, path, file_open("/", 0) };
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

/* Needs Linux 5.2, but unlike the other way works in a chroot. */
static int open_unattached(const char *type, const char *path)
{
	int context = shortage_if_negative((int)syscall(SYS_fsopen, type, 0)), top, fd;

	if (context < 0)
		return -1;
	syscall(SYS_fsconfig, context, CONFIGURE_CREATE, NULL, NULL, 0);
	top = shortage_if_negative((int)syscall(SYS_fsmount, context, 0, 0));
	fd = shortage_if_negative(openat(top, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	close(top);
	close(context);
	return fd;
}

int mounts_open_private(const char *type, const char *path)
{
	int fd = open_unattached(type, path);

	return fd >= 0 || geteuid() ? fd : open_in_child(type, path);
}

/* The /proc of another PID namespace would show other processes under our numbers. */
static bool proc_is_ours(void)
{
	char text[16];
	const char *digits = text;
	uint64_t pid;

	return file_read_text("/proc/self/stat", text, sizeof(text)) &&
	       scan_decimal(&digits, &pid) && pid == (uint64_t)getpid();
}

void mounts_provide(void)
{
	struct stat status;

	if (!proc_is_ours())
		file_redirect(FOLDER_PROC, mounts_open_private("proc", "."));
	if (!file_status("/sys/devices/system/cpu", &status))
		file_redirect(FOLDER_SYS, mounts_open_private("sysfs", "."));
}
