/* A window on the input that a user named: a whole mapped file, or the recent part of a pipe. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include "base/array.h"
#include "base/error.h"
#include "base/reader.h"

struct input {
	const char *name; /* for messages */
	int fd;
	struct span mapping; /* empty for a pipe */
	struct array buffer; /* a pipe's bytes from offset `start` on */
	uint64_t start;
	uint64_t modified; /* a file's time of last change; 0 for a pipe */
	int error; /* errno of a failed read */
	bool at_end;
};

/* Opens PATH, or stdin for "-". */
bool input_open(struct input *input, const char *path, struct error *error);

/* SIZE bytes at OFFSET, or fewer if the input ends first. Valid until the next call. */
struct span input_read(struct input *input, uint64_t offset, uint64_t size);

/* Says that nothing before OFFSET will be read again. */
void input_forget(struct input *input, uint64_t offset);

void input_close(struct input *input);

#endif
