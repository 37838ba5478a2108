#include "base/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	READ_SIZE = 64 << 10,
	RELEASE_STEP = 1 << 20
};

bool input_open(struct input *input, const char *path, struct error *error)
{
	bool standard = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){ .name = standard ? "stdin" : path };
	input->fd = standard ? dup(STDIN_FILENO) : file_open(path, 0);
	if (input->fd < 0 || fstat(input->fd, &status))
		return fail(error, "%s: %s; name the input with -i FILE", input->name,
			    strerror(errno));
	if (S_ISDIR(status.st_mode))
		return fail(error, "%s: is a directory; name a file (record without --threads)",
			    path);
	if (S_ISREG(status.st_mode)) {
		input->mapping = file_map(input->fd, (uint64_t)status.st_size);
		input->modified = timespec_ns(status.st_mtim);
	}
	return true;
}

static void read_more(struct input *input)
{
	struct array *buffer = &input->buffer;
	ssize_t got = -1;

	errno = ENOMEM;
	if (array_reserve(buffer, READ_SIZE, 1))
		got = read(input->fd, (char *)buffer->items + buffer->count, READ_SIZE);
	if (got > 0) {
		buffer->count += (uint32_t)got;
	} else if (!got || errno != EINTR) {
		input->at_end = true;
		input->error = got ? errno : 0;
	}
}

struct span input_read(struct input *input, uint64_t offset, uint64_t size)
{
	struct span all = input->mapping;

	if (!all.data) {
		offset -= input->start;
		while (!input->at_end &&
		       (offset > input->buffer.count || size > input->buffer.count - offset))
			read_more(input);
		all = (struct span){ input->buffer.items, input->buffer.count };
	}
	return span_part(all, offset, MIN(size, all.size - offset));
}

void input_forget(struct input *input, uint64_t offset)
{
	uint64_t size = offset - input->start;
	struct array *buffer = &input->buffer;

	if (input->mapping.data && size >= RELEASE_STEP) {
		file_release_pages(span_part(input->mapping, input->start, size));
		input->start = offset;
	} else if (size > buffer->count / 2 && size <= buffer->count) {
		buffer->count -= (uint32_t)size;
		memmove(buffer->items, (char *)buffer->items + size, buffer->count);
		input->start = offset;
	}
}

void input_close(struct input *input)
{
	file_unmap(input->mapping);
	array_free(&input->buffer);
	if (input->fd >= 0)
		close(input->fd);
}
