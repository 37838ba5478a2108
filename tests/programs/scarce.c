/*
 * Preloaded into the sanitised prof, makes allocations fail: its own, and those of its libraries.
 * SCARCE="FIRST LAST FILE" fails those from number FIRST to LAST. FILE gets how many were asked
 * for.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static uint64_t asked, first, last;
static char *tally;

__attribute__((constructor)) static void begin(void)
{
	char *setting = getenv("SCARCE");

	if (!setting)
		return;
	first = strtoull(setting, &setting, 10);
	last = strtoull(setting, &setting, 10);
	tally = setting + 1;
	/* The profiled command is spared. */
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
	int fd = tally ? open(tally, O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;

	tally = NULL;
	(void)dprintf(fd, "%llu\n", (unsigned long long)asked);
}

static bool refuses(void)
{
	if (!tally || ++asked < first || asked > last)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return refuses() ? NULL : REAL(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return refuses() ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
	return refuses() ? NULL : REAL(realloc)(old, size);
}

char *strdup(const char *text)
{
	return refuses() ? NULL : REAL(strdup)(text);
}

void *mmap64(void *place, size_t size, int access, int flags, int fd, off64_t offset)
{
	return refuses() ? MAP_FAILED : REAL(mmap64)(place, size, access, flags, fd, offset);
}
