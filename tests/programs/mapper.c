/*
 * Maps code from one new file after another, each at a new address, and unmaps it. Prints the
 * anonymous memory of its parent in KiB after a quarter of them and at the end. usage: mapper COUNT
 */
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

enum {
	PAGE = 64 << 10,
	BATCH = 20
};

static long parent_kib(void)
{
	char line[128];
	long kib = 0;
	FILE *file;

	(void)snprintf(line, sizeof(line), "/proc/%d/status", getppid());
	file = fopen(line, "r");
	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "RssAnon:", 8))
			kib = strtol(line + 8, NULL, 10);
	if (file)
		(void)fclose(file);
	return kib;
}

KEEP static void afterwards(void)
{
	burn(0.3);
}

int main(int argc, char **argv)
{
	size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	char *space = mmap(NULL, count * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (space == MAP_FAILED)
		return 1;
	for (size_t i = 0; i < count; i++) {
		char name[200], *at = space + i * PAGE;
		int fd;

		(void)snprintf(name, sizeof(name), "%0190zu", i);
		fd = memfd_create(name, 0);
		if (mmap(at, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) != at)
			return 1;
		munmap(at, PAGE);
		close(fd);
		if (i % BATCH == 0)
			usleep(10000);
		if (i == count / 4)
			announce(parent_kib());
	}
	afterwards();
	announce(parent_kib());
	return 0;
}
