#include "base/out.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char digits[] = "0123456789abcdef";

const struct escaping in_text = { ESCAPE_HEX, "" }, in_xml = { ESCAPE_XML, "<>&" },
		      in_json = { ESCAPE_JSON, "\"\\" }, in_folded = { ESCAPE_HEX, ";" };

void out_init(struct out *out, int fd)
{
	out->fd = fd;
	out->memory = NULL;
	out->error = 0;
	out->total = 0;
	out->used = 0;
}

void out_into(struct out *out, struct bytes *memory)
{
	out->memory = memory;
	bytes_clear(memory);
}

bool out_flush(struct out *out)
{
	if (out->memory)
		bytes_add(out->memory, out->buffer, out->used);
	for (size_t done = 0; !out->memory && done < out->used && !out->error;) {
		ssize_t written = write(out->fd, out->buffer + done, out->used - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) /* the profiled program made our terminal non-blocking */
			poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			out->error = errno;
	}
	out->used = 0;
	return !out->error;
}

void out_bytes(struct out *out, const void *data, size_t size)
{
	const char *next = data;

	out->total += size;
	while (size) {
		size_t part = MIN(size, sizeof(out->buffer) - out->used);

		memcpy(out->buffer + out->used, next, part);
		out->used += part;
		next += part;
		size -= part;
		if (out->used == sizeof(out->buffer))
			out_flush(out);
	}
}

void out_char(struct out *out, char c)
{
	out->total++;
	out->buffer[out->used++] = c;
	if (out->used == sizeof(out->buffer))
		out_flush(out);
}

/* Counts what was put straight into the buffer, up to USED. */
HOT_INLINE void advance(struct out *out, size_t used)
{
	out->total += used - out->used;
	out->used = used;
	if (used == sizeof(out->buffer))
		out_flush(out);
}

void out_string(struct out *out, const char *text)
{
	while (*text) {
		size_t used = out->used;

		while (*text && used < sizeof(out->buffer))
			out->buffer[used++] = *text++;
		advance(out, used);
	}
}

void out_repeat(struct out *out, char c, int64_t count)
{
	while (count-- > 0)
		out_char(out, c);
}

void out_printf(struct out *out, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	if (vsnprintf(text, sizeof(text), format, arguments) > 0)
		out_string(out, text);
	va_end(arguments);
}

void out_number(struct out *out, uint64_t value, uint32_t base, int32_t width)
{
	char text[20];
	int32_t length = 0;

	do {
		text[length++] = digits[base == 16 ? value % 16 : value % 10];
		value = base == 16 ? value / 16 : value / 10;
	} while (value);
	out_repeat(out, ' ', width - length);
	while (length)
		out_char(out, text[--length]);
}

size_t printable_length(const char *text)
{
	/* The least value of each length; two bytes start past the C1 controls. */
	static const uint32_t least[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return bytes[0] >= ' ' && bytes[0] < 0x7f;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	/* Line separators, marks that reverse the text, and what XML forbids. */
	if ((code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
	    (code | 1) == 0xffff)
		return 0;
	return length;
}

static void write_escape(struct out *out, uint8_t byte, bool printable, enum escape_style style)
{
	if (style == ESCAPE_JSON)
		out_char(out, '\\');
	if (printable && style == ESCAPE_JSON)
		out_char(out, (char)byte);
	else
		out_printf(out, printable && style == ESCAPE_XML ? "&#%u;" : "\\x%02x", byte);
}

void out_name_in(struct out *out, const char *name, const struct escaping *escaping)
{
	const char *special = escaping->special;

	while (*name) {
		size_t used = out->used, length;

		while (!*special && *name >= ' ' && *name < 0x7f && used < sizeof(out->buffer))
			out->buffer[used++] = *name++;
		advance(out, used);
		if (!*name)
			break;
		length = printable_length(name);
		if (!length || (*special && strchr(special, *name))) {
			write_escape(out, (uint8_t)*name++, length, escaping->style);
			continue;
		}
		while (length--)
			out_char(out, *name++);
	}
}

void out_name(struct out *out, const char *name)
{
	out_name_in(out, name, &in_text);
}

size_t name_width(const char *name)
{
	size_t width = 0;

	while (*name) {
		size_t length = printable_length(name);

		width += length ? 1 : 4;
		name += length ? length : 1;
	}
	return width;
}
