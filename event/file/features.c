#include "event/file/features.h"

#include <string.h>

#include "event/file/tracing_data.h"
#include "event/record.h"

enum {
	NAME_UNIT = 64
};

static const char *read_counted_string(struct recording *recording, struct reader *in)
{
	struct span text = read_span(in, read_u32(in));

	return text.size ? arena_copy(&recording->arena, text.data, text.size) : NULL;
}

static void read_build_ids(struct recording *recording, struct reader *in)
{
	while (reader_left(in)) {
		uint16_t misc, size;
		struct build_id id;
		struct reader entry;
		const char *path;

		read_u32(in);
		misc = read_u16(in);
		size = read_u16(in);
		entry = read_part(in, (uint64_t)size - RECORD_HEADER_SIZE);
		read_u32(&entry);
		id = build_id_of(read_span(&entry, BUILD_ID_LIMIT));
		size = read_u8(&entry);
		reader_skip(&entry, 3);
		path = read_string(&entry);
		if (misc & MISC_BUILD_ID_SIZE)
			id = build_id_of(span_part((struct span){ id.bytes, id.size }, 0, size));
		if (reader_ok(&entry) && (misc & MODE_MASK) <= MODE_USER)
			recording_add_file(recording, path, misc & MODE_MASK, &id);
	}
}

static void read_event_names(struct recording *recording, struct reader *in)
{
	uint32_t count = read_u32(in), attr_size = read_u32(in);

	for (uint32_t i = 0; i < count && i < recording->events.count; i++) {
		uint64_t id_count;
		const char *name;

		reader_skip(in, attr_size);
		id_count = read_u32(in);
		name = read_counted_string(recording, in);
		if (reader_skip(in, id_count * 8) && name && *name)
			recording_event(recording, i)->name = name;
	}
}

void feature_read(struct recording *recording, uint64_t feature, struct reader in)
{
	if (feature == FEATURE_TRACING_DATA)
		tracing_data_read(recording, in);
	else if (feature == FEATURE_BUILD_ID)
		read_build_ids(recording, &in);
	else if (feature == FEATURE_HOSTNAME)
		recording->host = read_counted_string(recording, &in);
	else if (feature == FEATURE_OS_RELEASE)
		recording->release = read_counted_string(recording, &in);
	else if (feature == FEATURE_ARCH)
		recording->machine = read_counted_string(recording, &in);
	else if (feature == FEATURE_EVENT_DESC)
		read_event_names(recording, &in);
}

static bool add_counted_string(struct bytes *out, const char *text)
{
	bytes_u32(out, (uint32_t)ALIGN_UP(strlen(text) + 1, NAME_UNIT));
	bytes_string(out, text, NAME_UNIT);
	return true;
}

static bool add_build_ids(const struct recording *recording, struct bytes *out)
{
	for (uint32_t i = 0; i < recording->files.count; i++) {
		const struct recorded_file *file = table_at(&recording->files, i);
		const char *path = strings_get(&recording->paths, file->path);

		bytes_u32(out, RECORD_BUILD_ID);
		bytes_u16(out, (uint16_t)(file->mode | MISC_BUILD_ID_SIZE));
		bytes_u16(out, (uint16_t)(36 + ALIGN_UP(strlen(path) + 1, NAME_UNIT)));
		bytes_u32(out, NO_PID);
		bytes_add(out, file->build_id.bytes, BUILD_ID_LIMIT);
		bytes_u8(out, (uint8_t)file->build_id.size);
		bytes_zeros(out, 3);
		bytes_string(out, path, NAME_UNIT);
	}
	return recording->files.count > 0;
}

uint32_t feature_write_ids(const struct recording *recording, uint32_t event, struct bytes *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < recording->ids.count; i++) {
		const struct event_id *id = table_at(&recording->ids, i);

		if (id->event == event) {
			bytes_u64(out, id->id);
			count++;
		}
	}
	return count;
}

static bool add_event_names(const struct recording *recording, struct bytes *out)
{
	bytes_u32(out, recording->events.count);
	bytes_u32(out, sizeof(struct event_attr));
	for (uint32_t i = 0; i < recording->events.count; i++) {
		const struct event *event = recording_event(recording, i);
		struct event_attr attr = attr_for_file(recording, i);
		uint32_t count_at, count;

		bytes_add(out, &attr, sizeof(attr));
		count_at = out->array.count;
		bytes_u32(out, 0);
		add_counted_string(out, event->name);
		count = feature_write_ids(recording, i, out);
		bytes_patch(out, count_at, &count, sizeof(count));
	}
	return true;
}

static bool add_cpu_counts(const struct recording *recording, struct bytes *out)
{
	if (!recording->cpu_limit)
		return false;
	bytes_u32(out, recording->cpu_limit);
	bytes_u32(out, recording->online_cpus);
	return true;
}

bool feature_write(const struct recording *recording, enum feature feature, struct bytes *out)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return tracing_data_write(recording, out);
	case FEATURE_BUILD_ID:
		return add_build_ids(recording, out);
	case FEATURE_HOSTNAME:
		return add_counted_string(out, recording->host);
	case FEATURE_OS_RELEASE:
		return add_counted_string(out, recording->release);
	case FEATURE_VERSION:
		return add_counted_string(out, "prof " PROF_VERSION);
	case FEATURE_ARCH:
		return add_counted_string(out, recording->machine);
	case FEATURE_NRCPUS:
		return add_cpu_counts(recording, out);
	case FEATURE_EVENT_DESC:
		return add_event_names(recording, out);
	default:
		return false;
	}
}
