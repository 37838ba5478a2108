#include "base/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

void lines_init(struct lines *lines, int fd)
{
	lines->fd = fd;
	lines->start = lines->end = 0;
	lines->first = true;
	lines->at_end = lines->unterminated = false;
}

static char *find_newline(const struct lines *lines)
{
	return memchr(lines->buffer + lines->start, '\n', lines->end - lines->start);
}

/* Where no line feed is in sight, a carriage return with text after it ends a line too. */
static void mend_line_ends(struct lines *lines)
{
	char *end = lines->buffer + lines->end;

	if (find_newline(lines))
		return;
	while (end > lines->buffer && end[-1] == '\r')
		end--;
	for (char *at = lines->buffer; (at = memchr(at, '\r', (size_t)(end - at)));)
		*at = '\n';
}

static void refill(struct lines *lines)
{
	ssize_t got;

	lines->end -= lines->start;
	memmove(lines->buffer, lines->buffer + lines->start, lines->end);
	lines->start = 0;
	do
		got = read(lines->fd, lines->buffer + lines->end, LINE_LIMIT - lines->end);
	while (got < 0 && errno == EINTR);
	if (got > 0)
		lines->end += (size_t)got;
	else
		lines->at_end = true;
	mend_line_ends(lines);
}

bool lines_buffered(const struct lines *lines)
{
	return find_newline(lines) != NULL;
}

char *lines_next(struct lines *lines)
{
	bool too_long = false;
	char *line, *end;

	while (!(end = find_newline(lines)) && !lines->at_end) {
		if (lines->end - lines->start == LINE_LIMIT) {
			too_long = true;
			lines->start = lines->end;
		}
		refill(lines);
	}
	if (lines->start == lines->end)
		return NULL;
	line = lines->buffer + lines->start;
	lines->unterminated = !end;
	lines->start = end ? (size_t)(end + 1 - lines->buffer) : lines->end;
	if (!end)
		end = lines->buffer + lines->end;
	while (end > line && (too_long || end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
		end--;
	*end = '\0';
	if (lines->first && starts_with(line, "\xef\xbb\xbf"))
		line += 3;
	lines->first = false;
	lines->length = (size_t)(end - line);
	return line;
}
