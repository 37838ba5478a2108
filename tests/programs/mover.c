/*
 * Puts anonymous memory in the place of a plugin's code, as programs do to have it in huge pages,
 * prints its pid and runs the plugin. With "alter", the memory differs by a byte that never runs.
 * usage: mover SECONDS LIBRARY copy|alter
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

static int move(struct dl_phdr_info *object, size_t unused, void *arguments)
{
	char **argv = arguments;
	uintptr_t page = (uintptr_t)getpagesize();

	(void)unused;
	for (int i = 0; !strcmp(object->dlpi_name, argv[2]) && i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		char *code = (char *)(start & -page), *copy;
		size_t size = start % page + segment->p_filesz;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    !(copy = malloc(size)))
			continue;
		memcpy(copy, code, size);
		if (!strcmp(argv[3], "alter"))
			copy[size - 1] ^= 1;
		if (mmap(code, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == code)
			memcpy(code, copy, size);
		free(copy);
		__builtin___clear_cache(code, code + size);
		return !mprotect(code, size, PROT_READ | PROT_EXEC);
	}
	return 0;
}

int main(int argc, char **argv)
{
	void *library = argc == 4 ? dlopen(argv[2], RTLD_NOW) : NULL;
	void (*run)(double) = library ? dlsym(library, "plugin_run") : NULL;

	if (!run || !dl_iterate_phdr(move, argv))
		return 1;
	announce(getpid());
	run(strtod(argv[1], NULL));
	_exit(0);
}
