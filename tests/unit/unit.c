#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static uint64_t random_state;
static char folder[PATH_MAX / 2];

void random_seed(uint64_t seed)
{
	random_state = seed;
}

/* SplitMix64. */
uint64_t random_u64(void)
{
	uint64_t value = random_state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

uint32_t random_below(uint32_t limit)
{
	return (uint32_t)((random_u64() >> 32) * limit >> 32);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	static char path[PATH_MAX];

	if (!folder[0]) {
		const char *parent = getenv("TMPDIR");

		snprintf(folder, sizeof(folder), "%s/prof-unit-XXXXXX", parent ? parent : "/tmp");
		require(mkdtemp(folder));
		atexit(remove_folder);
	}
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return path;
}

const char *scratch_file(const char *name, const void *data, size_t size)
{
	const char *path = scratch_path(name);
	int fd;

	/* Some file systems flush a file that is emptied and written again, which is slow. */
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	require(fd >= 0);
	if (size)
		assert_int_equal(write(fd, data, size), size);
	close(fd);
	return path;
}

const char *scratch_text(const char *name, const char *text)
{
	return scratch_file(name, text, strlen(text));
}

struct bytes file_contents(const char *path)
{
	struct bytes contents = { 0 };
	int fd = file_open(path, 0);

	require(fd >= 0);
	assert_true(file_read_all(fd, &contents, 1 << 24));
	close(fd);
	return contents;
}

void put_number(struct bytes *out, uint64_t value, uint32_t size, bool big_endian)
{
	for (uint32_t i = 0; i < size; i++)
		bytes_u8(out, (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i)));
}
