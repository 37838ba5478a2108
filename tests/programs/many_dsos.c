/*
 * Ten children share out FOLDER/0.so and on, COUNT in all, and call `entry` in each.
 * usage: many_dsos FOLDER COUNT
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CHILDREN = 10
};

static int call_share(const char *folder, uint32_t first, uint32_t count)
{
	for (uint32_t number = first; number < count; number += CHILDREN) {
		int (**entry)(void);
		char path[4096];
		void *library;

		(void)snprintf(path, sizeof(path), "%s/%u.so", folder, number);
		library = dlopen(path, RTLD_NOW);
		entry = library ? dlsym(library, "entry") : NULL;
		if (!entry) {
			(void)fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		(*entry)();
	}
	return 0;
}

int main(int argc, char **argv)
{
	int status, succeeded = 0;

	if (argc != 3)
		return 2;
	for (uint32_t i = 0; i < CHILDREN; i++)
		if (!fork())
			_exit(call_share(argv[1], i, (uint32_t)strtoul(argv[2], NULL, 10)));
	while (wait(&status) > 0)
		succeeded += !status;
	return succeeded != CHILDREN;
}
