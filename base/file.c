#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

enum {
	FAULT_SLOTS = 64,
	HOLES_LIMIT = 256 << 20
};

/* The latest pages that were read past the end of a file that shrank. */
static volatile uintptr_t faults[FAULT_SLOTS];
static volatile sig_atomic_t next_fault;
static uintptr_t page_size;

static int stand_ins[] = { [FOLDER_PROC] = -1, [FOLDER_SYS] = -1 };

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
	int saved_errno = errno;

	(void)context;
	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    MAP_FAILED) {
		(void)signal(number, SIG_DFL);
		return;
	}
	/* A run of pages takes one slot, so that one file does not push out the others. */
	if (faults[next_fault] + page_size != (uintptr_t)page)
		next_fault = (next_fault + 1) % FAULT_SLOTS;
	faults[next_fault] = (uintptr_t)page;
	errno = saved_errno;
}

void file_redirect(enum kernel_folder folder, int fd)
{
	stand_ins[folder] = fd;
}

/* The folder that *PATH, which this may shorten, starts from. */
static int start_of(const char **path)
{
	if (stand_ins[FOLDER_PROC] >= 0 && skip_prefix(path, "/proc/"))
		return stand_ins[FOLDER_PROC];
	if (stand_ins[FOLDER_SYS] >= 0 && skip_prefix(path, "/sys/"))
		return stand_ins[FOLDER_SYS];
	return AT_FDCWD;
}

int file_open(const char *path, int flags)
{
	int start = start_of(&path);

	return shortage_if_negative(openat(start, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags));
}

bool file_status(const char *path, struct stat *status)
{
	int start = start_of(&path);

	return !fstatat(start, path, status, 0);
}

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : ENODEV;
	return S_ISREG(status->st_mode);
}

/*
 * Holes cost their maker nothing, and a reader as much as data. The count of blocks does not show
 * them where the file system compresses. One that cannot find holes says that all is data.
 */
static bool is_too_sparse(int fd, off_t size)
{
	off_t holes = size, start, end = 0;

	if (size <= HOLES_LIMIT)
		return false;
	while (holes > HOLES_LIMIT && (start = lseek(fd, end, SEEK_DATA)) >= 0) {
		end = lseek(fd, start, SEEK_HOLE);
		holes -= end - start;
	}
	if (holes > HOLES_LIMIT && errno == ENXIO) {
		errno = EFBIG;
		return true;
	}
	lseek(fd, 0, SEEK_SET);
	return false;
}

int file_open_regular(const char *path, int flags, struct stat *status)
{
	int fd;

	if (!file_status(path, status) || !is_regular(status))
		return -1;
	fd = file_open(path, O_NONBLOCK | flags);
	if (fd >= 0 &&
	    (fstat(fd, status) || !is_regular(status) || is_too_sparse(fd, status->st_size))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct span file_map(int fd, uint64_t size)
{
	void *data;

	if (!page_size) {
		struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

		page_size = (uintptr_t)getpagesize();
		sigaction(SIGBUS, &action, NULL);
	}
	if (size > SIZE_MAX / 2) {
		errno = EFBIG;
		return (struct span){ 0 };
	}
	/* A zero after the end stops a string even if someone overwrites its NUL while we read. */
	data = mmap(NULL, (size_t)size + page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (data != MAP_FAILED &&
	    mmap(data, (size_t)size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, 0) != MAP_FAILED)
		return (struct span){ data, (size_t)size };
	shortage_if_negative(-1);
	if (data != MAP_FAILED)
		munmap(data, (size_t)size + page_size);
	return (struct span){ 0 };
}

struct span file_map_path(const char *path)
{
	struct stat status;
	int fd = file_open_regular(path, 0, &status);
	struct span mapping = { 0 };

	if (fd >= 0) {
		mapping = file_map(fd, (uint64_t)status.st_size);
		close(fd);
	}
	return mapping;
}

bool file_shrank(struct span mapping)
{
	for (size_t i = 0; i < FAULT_SLOTS; i++)
		if (faults[i] - (uintptr_t)mapping.data < mapping.size)
			return true;
	return false;
}

void file_release_pages(struct span part)
{
	uintptr_t start = (uintptr_t)part.data / page_size * page_size;
	uintptr_t end = ((uintptr_t)part.data + part.size) / page_size * page_size;

	if (start < end)
		madvise((void *)start, end - start, MADV_DONTNEED);
}

void file_unmap(struct span mapping)
{
	if (!mapping.data)
		return;
	for (size_t i = 0; i < FAULT_SLOTS; i++)
		if (faults[i] - (uintptr_t)mapping.data < mapping.size)
			faults[i] = 0;
	munmap((void *)(uintptr_t)mapping.data, mapping.size + page_size);
}

bool file_read_text(const char *path, char *buffer, size_t size)
{
	int fd = file_open(path, 0);
	ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);

	if (fd >= 0)
		close(fd);
	if (length > 0 && buffer[length - 1] == '\n')
		length--;
	buffer[MAX(length, 0)] = '\0';
	return length >= 0;
}

int64_t file_read_number(const char *path, int64_t otherwise)
{
	char text[24];
	uint64_t value;

	if (!file_read_text(path, text, sizeof(text)) ||
	    !parse_decimal(text + (text[0] == '-'), &value) || value > INT64_MAX)
		return otherwise;
	return text[0] == '-' ? -(int64_t)value : (int64_t)value;
}

bool file_read_all(int fd, struct bytes *into, size_t limit)
{
	char block[4096];
	ssize_t got;

	while ((got = read(fd, block, sizeof(block))) != 0) {
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return false;
		bytes_add(into, block, (size_t)got);
		if (into->failed || into->array.count > limit) {
			errno = into->failed ? ENOMEM : EFBIG;
			return false;
		}
	}
	return true;
}
