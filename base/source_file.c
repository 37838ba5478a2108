#include "base/source_file.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

void source_file_tidy_path(char *path)
{
	char *start = path + (*path == '/'), *end = start;

	for (const char *part = start; *part;) {
		size_t length = strcspn(part, "/");
		bool goes_up = length == 2 && starts_with(part, "..");
		const char *next = part + length + (part[length] == '/');

		if (goes_up && end > start) {
			for (end--; end > start && end[-1] != '/';)
				end--;
		} else if (length && (length > 1 || *part != '.')) {
			memmove(end, part, (size_t)(next - part));
			end += next - part;
			/* A ".." that stays cannot be undone by the next one. */
			start = goes_up ? end : start;
		}
		part = next;
	}
	*end = '\0';
}

bool source_file_same_tail(const char *a, const char *b)
{
	size_t a_length, b_length;

	while (skip_prefix(&a, "../") || skip_prefix(&b, "../"))
		continue;
	a_length = strlen(a);
	b_length = strlen(b);
	if (a_length < b_length)
		return ends_with(b, a) && (*a == '/' || b[b_length - a_length - 1] == '/');
	return ends_with(a, b) &&
	       (a_length == b_length || *b == '/' || a[a_length - b_length - 1] == '/');
}

bool source_file_find(struct source_file *source, const char *path, const char *folder, char *found)
{
	*source = (struct source_file){ .line = 1 };
	for (const char *tail = path; folder && tail && !source->text.size;
	     tail = strchr(tail + (*tail != '\0'), '/'))
		if (text_format(found, PATH_MAX, "%s/%s", folder, tail + (*tail == '/')))
			source->text = file_map_path(found);
	if (!source->text.size && text_format(found, PATH_MAX, "%s", path))
		source->text = file_map_path(found);
	return source->text.size != 0;
}

bool source_file_open(struct source_file *source, const char *path, const char *folder)
{
	char found[PATH_MAX];

	return source_file_find(source, path, folder, found);
}

/* The line at the cursor, with its newline. */
static struct span current_line(const struct source_file *source)
{
	size_t left = source->text.size - source->position;
	struct span rest = span_part(source->text, source->position, left);
	const uint8_t *end = left ? memchr(rest.data, '\n', left) : NULL;

	return end ? span_part(rest, 0, (size_t)(end - rest.data) + 1) : rest;
}

bool source_file_has_line(struct source_file *source, uint32_t line)
{
	if (line < source->line)
		*source = (struct source_file){ source->text, 0, 1 };
	for (; source->line < line && source->position < source->text.size; source->line++)
		source->position += current_line(source).size;
	return line && source->position < source->text.size;
}

/* A mapping ends in a NUL, which stops printable_length(). */
void source_file_write_line(struct source_file *source, uint32_t line, struct out *out)
{
	struct span text =
		source_file_has_line(source, line) ? current_line(source) : (struct span){ 0 };
	size_t at = line == 1 && span_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;

	while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
		text.size--;
	while (at < text.size) {
		const char *next = (const char *)text.data + at;
		size_t length = *next == '\t' ? 1 : printable_length(next);

		if (length)
			out_bytes(out, next, length);
		else
			out_printf(out, "\\x%02x", text.data[at]);
		at += MAX(length, 1);
	}
}

void source_file_close(struct source_file *source)
{
	file_unmap(source->text);
	source->text = (struct span){ 0 };
}
