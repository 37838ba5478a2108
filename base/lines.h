/* Reads a text file line by line in constant memory. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include <stdbool.h>
#include <stddef.h>

enum {
	LINE_LIMIT = 16 << 10
};

struct lines {
	int fd;
	size_t start, end; /* the unread part of the buffer */
	size_t length; /* of the line last returned */
	bool first; /* no line has been returned yet */
	bool at_end;
	bool unterminated; /* the line last returned ended with the file, not a newline */
	char buffer[LINE_LIMIT + 1];
};

void lines_init(struct lines *lines, int fd);

/*
 * The next line, without its line end, trailing blanks or a byte order mark; NULL at the end.
 * It is valid until the next call. A line of LINE_LIMIT bytes or more comes back empty.
 */
char *lines_next(struct lines *lines);

/* True if lines_next() can return a line without reading. */
bool lines_buffered(const struct lines *lines);

#endif
