#include "event/file/tracing_data.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "event/names.h"
#include "event/trace/tracefs.h"

#define MAGIC "\x17\x08\x44tracing"

/* A format is read again for each sample. */
enum {
	FORMAT_LIMIT = 64 << 10
};

static void adopt_format(struct recording *recording, const char *system, struct span text)
{
	const char *format = arena_copy(&recording->arena, text.data, text.size), *at = format;
	char full_name[EVENT_NAME_LIMIT];
	const char *name;
	uint64_t id;

	if (!format || !skip_prefix(&at, "name: "))
		return;
	text_format(full_name, sizeof(full_name), "%.64s:%.*s", system, (int)strcspn(at, "\n"), at);
	name = arena_string(&recording->arena, full_name);
	at += strcspn(at, "\n");
	if (!name || !skip_prefix(&at, "\nID: ") || !scan_decimal(&at, &id))
		return;
	for (uint32_t i = 0; i < recording->events.count; i++) {
		struct event *event = recording_event(recording, i);

		if (event->attr.type == TYPE_TRACEPOINT && event->attr.config == id) {
			event->name = name;
			event->format = text.size <= FORMAT_LIMIT ? format : "";
		}
	}
}

static void read_formats(struct recording *recording, const char *system, struct reader *in)
{
	for (uint32_t count = read_u32(in); count && reader_ok(in); count--)
		adopt_format(recording, system, read_span(in, read_u64(in)));
}

void tracing_data_read(struct recording *recording, struct reader in)
{
	if (!span_starts_with(read_span(&in, strlen(MAGIC)), MAGIC))
		return;
	read_string(&in); /* version */
	reader_skip(&in, 6); /* byte order, size of a long, size of a page */
	for (uint32_t i = 0; i < 2; i++) {
		read_string(&in);
		reader_skip(&in, read_u64(&in));
	}
	read_formats(recording, "ftrace", &in);
	for (uint32_t count = read_u32(&in); count && reader_ok(&in); count--)
		read_formats(recording, read_string(&in), &in);
}

static void add_header_file(struct bytes *out, int tracefs, const char *path)
{
	uint32_t size_at;
	uint64_t size;

	bytes_string(out, base_name(path), 1);
	size_at = out->array.count;
	bytes_u64(out, 0);
	tracefs_read(tracefs, path, out);
	size = out->array.count - size_at - sizeof(size);
	bytes_patch(out, size_at, &size, sizeof(size));
}

bool tracing_data_write(const struct recording *recording, struct bytes *out)
{
	struct error error;
	uint32_t count = 0;
	int tracefs;

	for (uint32_t i = 0; i < recording->events.count; i++)
		count += recording_event(recording, i)->format != NULL;
	if (!count || (tracefs = tracefs_open(&error)) < 0)
		return false;
	bytes_string(out, MAGIC "0.6", 1);
	bytes_u8(out, HOST_BIG_ENDIAN);
	bytes_u8(out, sizeof(long));
	bytes_u32(out, (uint32_t)getpagesize());
	add_header_file(out, tracefs, "events/header_page");
	add_header_file(out, tracefs, "events/header_event");
	close(tracefs);
	bytes_u32(out, 0); /* ftrace's own events */
	bytes_u32(out, count);
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording_event(recording, i);

		if (!event->format)
			continue;
		bytes_string(out, event->system, 1);
		bytes_u32(out, 1);
		bytes_u64(out, strlen(event->format));
		bytes_add(out, event->format, strlen(event->format));
	}
	bytes_zeros(out, 4 + 4 + 8); /* the sizes of kallsyms, printk formats and command names */
	return true;
}
