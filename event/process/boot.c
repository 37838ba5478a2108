#include "event/process/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "event/process/mounts.h"

#define CONSOLE makedev(5, 1)
#define USUAL_INITS "/init,/sbin/init,/etc/init,/bin/init,/bin/sh"
#define OPTIONS_WITH_FILES "-k,--vmlinux,--kallsyms,-o,--output,-i,-e,-x"

enum {
	KTHREADD = 2,
	PATIENCE_MS = 10000,
	WORD_LIMIT = 256 /* the kernel itself passes 32 at most */
};

bool boot_is_first_process(void)
{
	siginfo_t info;

	/* The kernel's own PID 2 has no session and, unlike a container's, is not our child. */
	return getpid() == 1 && !getsid(KTHREADD) &&
	       waitid(P_PID, KTHREADD, &info, WEXITED | WNOHANG | WNOWAIT);
}

/* Otherwise, with prof installed as /init, we would go round for ever. */
static bool is_this_program(const char *path)
{
	struct stat ours, other;

	return file_status((const char *)getauxval(AT_EXECFN), &ours) &&
	       file_status(path, &other) && ours.st_dev == other.st_dev &&
	       ours.st_ino == other.st_ino;
}

static void try_init(char *const *command, char *const *argv, int strays)
{
	char *words[WORD_LIMIT] = { 0 };
	size_t count = 0;

	while (*command && count < WORD_LIMIT - 1)
		words[count++] = *command++;
	for (int i = 1; i <= strays && argv[i] && count < WORD_LIMIT - 1; i++)
		if (strcmp(argv[i], "--") != 0) /* before Linux 3.16, that is just a word too */
			words[count++] = argv[i];
	errno = ELOOP;
	if (count && !is_this_program(words[0]))
		execvp(words[0], words);
}

/* The options were not understood, so any path among them may be the command. */
static void try_any_path(char *const *argv, int strays)
{
	for (char *const *word = argv + strays + 1; *word; word++)
		if (**word == '/' && !list_has(OPTIONS_WITH_FILES, word[-1]))
			try_init(word, argv, strays);
}

static _Noreturn void try_usual_inits(char *const *argv, int strays)
{
	char path[16];

	for (const char *rest = USUAL_INITS; list_next(&rest, path, sizeof(path));)
		try_init((char *[]){ path, NULL }, argv, strays);
	boot_take_console();
	warn("there is no init to run; name one after prof's options");
	/* The kernel would panic if we left. */
	for (;;)
		pause();
}

static _Noreturn void become_init(char *const *argv, int strays, int from_profiler, pid_t profiler)
{
	struct pollfd answer = { from_profiler, POLLIN, 0 };
	char *const *command = argv;
	const char *name = NULL;
	ssize_t got = -1;

	if (profiler > 0 && poll(&answer, 1, PATIENCE_MS) > 0)
		got = read(from_profiler, &name, sizeof(name));
	if (!got)
		waitpid(profiler, NULL, 0);
	if (got <= 0)
		try_any_path(argv, strays);
	/* A word has the same address on both sides of the fork. */
	while (*command && *command != name)
		command++;
	if (*command) {
		const char *cause;

		try_init(command, argv, strays);
		cause = strerror(errno);
		boot_take_console();
		warn("cannot run %s: %s; trying the usual places for init", name, cause);
	}
	try_usual_inits(argv, strays);
}

void boot_split(struct boot *boot, char **argv, int strays)
{
	int ends[2] = { -1, -1 };
	pid_t profiler = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	close(ends[profiler != 0]);
	if (profiler)
		become_init(argv, strays, ends[0], profiler);
	boot->to_init = ends[1];
	setsid();
	(void)signal(SIGHUP, SIG_IGN);
	/* systemd spares a process so marked when it kills what is left of the initramfs. */
	argv[0][0] = '@';
	/* Init's own mounts come and go. */
	file_redirect(FOLDER_PROC, mounts_open_private("proc", "."));
	file_redirect(FOLDER_SYS, mounts_open_private("sysfs", "."));
	boot_take_console();
}

void boot_release(struct boot *boot, char *const *command)
{
	const char *name = command ? *command : NULL;

	(void)!write(boot->to_init, &name, sizeof(name));
	close(boot->to_init);
	boot->to_init = -1;
}

void boot_follow_root(void)
{
	int root = file_open("/proc/1/root", O_DIRECTORY);

	if (!fchdir(root))
		(void)!chroot(".");
	close(root);
}

/* There may be no /dev, or no longer, so the device gets a node in a file system of our own. */
static int open_console(void)
{
	int folder = mounts_open_private("ramfs", "."), console;

	mknodat(folder, "console", S_IFCHR | 0600, CONSOLE);
	console = openat(folder, "console", O_WRONLY | O_NOCTTY | O_CLOEXEC);
	close(folder);
	return console;
}

void boot_take_console(void)
{
	int console = open_console();
	struct stat status;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (write(fd, "", 0) || fstat(fd, &status) || status.st_rdev == CONSOLE)
			dup2(console, fd);
	close(console);
}
