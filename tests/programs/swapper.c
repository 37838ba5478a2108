/*
 * Loads a build of plugin.c, runs a shell command that may do away with the file, prints its pid
 * and runs the plugin. With "memory" for COMMAND, it loads a copy in a memory file.
 * usage: swapper SECONDS LIBRARY COMMAND
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "burn.h"

static void *load_from_memory(const char *library)
{
	int copy = memfd_create("plugin", 0);
	char path[32];

	sendfile(copy, open(library, O_RDONLY), NULL, 1 << 30);
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	return dlopen(path, RTLD_NOW);
}

int main(int argc, char **argv)
{
	void (*run)(double);
	void *library;
	int in_memory;

	if (argc != 4)
		return 2;
	in_memory = !strcmp(argv[3], "memory");
	library = in_memory ? load_from_memory(argv[2]) : dlopen(argv[2], RTLD_NOW);
	run = library ? dlsym(library, "plugin_run") : NULL;
	/* NOLINTNEXTLINE(cert-env33-c): the test's own command. */
	if (!run || (!in_memory && system(argv[3])))
		return 1;
	announce(getpid());
	run(strtod(argv[1], NULL));
	return 0;
}
