#include "cmd/common/start.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "event/process/boot.h"
#include "event/process/mounts.h"

static struct boot *boot;

/* Otherwise a file that we open could take the number of stderr, and get our messages. */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			(void)!open("/", O_RDONLY | O_CLOEXEC);
}

/* The kernel passes the words of its command line that it does not know, ahead of ours. */
static int count_strays(char **argv, const struct command *const *commands, size_t count)
{
	for (int i = 1; argv[i]; i++)
		for (size_t j = 0; j < count; j++)
			if (commands[j]->summary && !strcmp(commands[j]->name, argv[i]))
				return i - 1;
	return 0;
}

struct boot *start_boot(void)
{
	return boot;
}

int start_process(char **argv, const struct command *const *commands, size_t count)
{
	static struct boot state;
	int strays = 0;

	occupy_standard_descriptors();
	if (boot_is_first_process()) {
		strays = count_strays(argv, commands, count);
		boot = &state;
		boot_split(boot, argv, strays);
		argv[strays] = argv[0];
	}
	mounts_provide();
	return strays;
}
