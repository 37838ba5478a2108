/* libFuzzer's entry points, and the stand-ins that keep an input away from this machine's files. */
#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"

enum {
	HANG_SECONDS = 2, /* of CPU time, so that a busy machine does not make an input a hang */
	WORD_LIMIT = 32,
	GUARD_SIZE = 1024
};

static const struct {
	const char *name;
	harness *run;
} harnesses[] = {
	{ "dwarf", fuzz_dwarf },       { "cfi", fuzz_cfi },
	{ "exidx", fuzz_exidx },       { "prologue", fuzz_prologue },
	{ "elf", fuzz_elf },	       { "go", fuzz_go },
	{ "kallsyms", fuzz_kallsyms }, { "perf_data", fuzz_perf_data },
	{ "pprof", fuzz_pprof },       { "serial", fuzz_serial },
	{ "probe", fuzz_probe },       { "tracepoint", fuzz_tracepoint },
	{ "decode", fuzz_decode },
};

static harness *chosen;
static int stored_fd;
static char stored_path[32];
static jmp_buf after_command;
static bool in_harness; /* libFuzzer's own calls come to the stand-ins too */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int __real_openat64(int folder, const char *path, int flags);
int __wrap_openat64(int folder, const char *path, int flags);
__typeof__(fstatat) __real_fstatat64, __wrap_fstatat64;
__typeof__(opendir) __real_opendir, __wrap_opendir;
char *__wrap_realpath(const char *path, const char *buffer);
__typeof__(file_map) __real_file_map, __wrap_file_map;
__typeof__(file_unmap) __real_file_unmap, __wrap_file_unmap;
_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);

/* Only the input and the current folder can be reached. */
static const char *confined(const char *path)
{
	if (!strcmp(path, INPUT_PATH))
		return stored_path;
	errno = ENOENT;
	return *path == '/' || strstr(path, "..") ? NULL : path;
}

int __wrap_openat64(int folder, const char *path, int flags)
{
	path = confined(path);
	return path ? __real_openat64(folder, path, path == stored_path ? O_RDONLY : flags) : -1;
}

int __wrap_fstatat64(int folder, const char *path, struct stat *status, int flags)
{
	path = confined(path);
	return path ? __real_fstatat64(folder, path, status, flags) : -1;
}

DIR *__wrap_opendir(const char *path)
{
	path = in_harness ? confined(path) : path;
	return path ? __real_opendir(path) : NULL;
}

char *__wrap_realpath(const char *path, const char *buffer)
{
	return buffer ? NULL : strdup(path);
}

/* A mapping is followed by zeros, which would hide a read past its end. */
struct span __wrap_file_map(int fd, uint64_t size)
{
	struct span mapping = __real_file_map(fd, size);

	if (mapping.data)
		ASAN_POISON_MEMORY_REGION(mapping.data + mapping.size, GUARD_SIZE);
	return mapping;
}

void __wrap_file_unmap(struct span mapping)
{
	if (mapping.data)
		ASAN_UNPOISON_MEMORY_REGION(mapping.data + mapping.size, GUARD_SIZE);
	__real_file_unmap(mapping);
}

/* A command ends so at wrong usage. */
void __wrap_exit(int status)
{
	if (in_harness)
		longjmp(after_command, 1);
	__real_exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void fuzz_store(struct span contents)
{
	if (pwrite(stored_fd, contents.data, contents.size, 0) != (ssize_t)contents.size ||
	    ftruncate(stored_fd, (off_t)contents.size))
		abort();
}

void fuzz_command(const struct command *command, const char *line, const char *last)
{
	char text[256], *rest = text, *words[WORD_LIMIT] = { 0 };
	int count = 0;

	(void)snprintf(text, sizeof(text), "%s %s", command->name, line);
	while (rest)
		words[count++] = strsep(&rest, " ");
	words[count] = (char *)(uintptr_t)last;
	optind = 0;
	if (!setjmp(after_command))
		command->main(count + (last != NULL), words);
}

void fuzz_touch(const char *text)
{
	volatile size_t length = text ? strlen(text) : 0;

	(void)length;
}

char *fuzz_string(struct span bytes)
{
	return strndup(bytes.size ? (const char *)bytes.data : "", bytes.size);
}

/* Takes what comes before the next mark off REST, and that mark. */
static struct span next_part(struct reader *rest)
{
	const uint8_t *start = rest->data + rest->position;
	const uint8_t *mark = memmem(start, reader_left(rest), PART_MARK, strlen(PART_MARK));
	struct span part = read_span(rest, mark ? (size_t)(mark - start) : reader_left(rest));

	reader_skip(rest, strlen(PART_MARK));
	return part;
}

static void limit_cpu_time(time_t seconds)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

static void on_hang(int number)
{
	(void)number;
	abort();
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	const char *name = getenv("PROF_FUZZ");

	(void)argc;
	(void)argv;
	for (size_t i = 0; name && i < ARRAY_SIZE(harnesses); i++)
		if (!strcmp(harnesses[i].name, name))
			chosen = harnesses[i].run;
	if (!chosen) {
		warn("set PROF_FUZZ to the name of a harness, such as dwarf");
		exit(STATUS_USAGE);
	}
	stored_fd = memfd_create("input", 0);
	(void)snprintf(stored_path, sizeof(stored_path), "/proc/self/fd/%d", stored_fd);
	(void)signal(SIGPROF, on_hang);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reader rest = reader_of((struct span){ data, size }, false);
	struct parts input = { .head = reader_of(next_part(&rest), false) };
	uint8_t *copies[PART_LIMIT] = { 0 };

	while (reader_left(&rest)) {
		uint32_t number = read_u8(&rest) % PART_LIMIT;
		struct span part = next_part(&rest);

		if (copies[number] || !part.size)
			continue;
		copies[number] = memcpy(malloc(part.size), part.data, part.size);
		input.part[number] = (struct span){ copies[number], part.size };
	}
	limit_cpu_time(HANG_SECONDS);
	in_harness = true;
	chosen(&input);
	in_harness = false;
	limit_cpu_time(0);
	for (size_t i = 0; i < PART_LIMIT; i++)
		free(copies[i]);
	return 0;
}
