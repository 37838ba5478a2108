#include "event/file/data_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/file/features.h"

enum {
	BITS_PER_LONG = 8 * sizeof(unsigned long),
	/*
	 * In a pipe, an old perf looks for the IDs behind an attribute of its own size, which is at
	 * most this. In a file, it refuses one that is longer than its own.
	 */
	PIPE_ATTR_SIZE = 136
};

/* The layout of the file form's header, in the host's byte order. */
struct file_header {
	uint64_t magic, size, attr_size;
	uint64_t attrs_offset, attrs_size, records_offset, records_size, unused[2];
	unsigned long features[FEATURE_LIMIT / BITS_PER_LONG];
};

static void emit_scratch(struct data_writer *writer)
{
	if (writer->scratch.failed)
		writer->out.error = ENOMEM;
	out_bytes(&writer->out, writer->scratch.array.items, writer->scratch.array.count);
	bytes_clear(&writer->scratch);
}

static void begin_record(struct bytes *out, enum record_type type)
{
	bytes_u32(out, type);
	bytes_u32(out, 0);
}

/* Pads the record in the scratch buffer and writes it, unless it is too long for a record. */
static bool end_record(struct data_writer *writer)
{
	struct bytes *out = &writer->scratch;
	uint16_t size;

	bytes_zeros(out, -out->array.count & 7);
	if (out->array.count >= RECORD_SIZE_LIMIT) {
		bytes_clear(out);
		return false;
	}
	size = (uint16_t)out->array.count;
	bytes_patch(out, 6, &size, sizeof(size));
	emit_scratch(writer);
	return true;
}

static void add_attr(struct data_writer *writer, uint32_t event)
{
	struct event_attr attr = attr_for_file(writer->recording, event);

	if (writer->is_pipe)
		attr.size = PIPE_ATTR_SIZE;
	bytes_add(&writer->scratch, &attr, sizeof(attr));
	bytes_zeros(&writer->scratch, attr.size - sizeof(attr));
}

static void write_pipe_tracing_data(struct data_writer *writer)
{
	struct bytes *out = &writer->scratch;
	uint16_t record_size = 16;
	uint32_t size;

	begin_record(out, RECORD_TRACING_DATA);
	bytes_u64(out, 0);
	if (!feature_write(writer->recording, FEATURE_TRACING_DATA, out)) {
		bytes_clear(out);
		return;
	}
	bytes_zeros(out, -out->array.count & 7);
	size = out->array.count - record_size;
	bytes_patch(out, 6, &record_size, sizeof(record_size));
	bytes_patch(out, RECORD_HEADER_SIZE, &size, sizeof(size));
	emit_scratch(writer);
}

static void write_pipe_start(struct data_writer *writer)
{
	struct bytes *out = &writer->scratch;

	bytes_u64(out, DATA_MAGIC);
	bytes_u64(out, PIPE_HEADER_SIZE);
	emit_scratch(writer);
	for (uint32_t i = 0; i < writer->recording->events.count; i++) {
		begin_record(out, RECORD_ATTR);
		add_attr(writer, i);
		feature_write_ids(writer->recording, i, out);
		if (!end_record(writer))
			writer->out.error = E2BIG;
	}
	for (uint32_t feature = FEATURE_HOSTNAME; feature <= FEATURE_EVENT_DESC; feature++) {
		begin_record(out, RECORD_FEATURE);
		bytes_u64(out, feature);
		if (feature_write(writer->recording, feature, out))
			end_record(writer);
		bytes_clear(out);
	}
	write_pipe_tracing_data(writer);
}

static struct file_header file_header(const struct data_writer *writer)
{
	uint64_t attr_size = sizeof(struct event_attr) + 2 * sizeof(uint64_t);

	return (struct file_header){
		.magic = DATA_MAGIC,
		.size = FILE_HEADER_SIZE,
		.attr_size = attr_size,
		.attrs_offset = FILE_HEADER_SIZE,
		.attrs_size = attr_size * writer->recording->events.count,
		.records_offset = writer->records_offset,
	};
}

/* The header, the attributes, then their IDs. The size of the records stays 0 until the end. */
static void write_file_start(struct data_writer *writer)
{
	struct file_header header = file_header(writer);
	uint64_t ids_offset = FILE_HEADER_SIZE + header.attrs_size;
	struct bytes *out = &writer->scratch, ids = { 0 };

	bytes_zeros(out, FILE_HEADER_SIZE);
	for (uint32_t i = 0; i < writer->recording->events.count; i++) {
		add_attr(writer, i);
		bytes_u64(out, ids_offset + ids.array.count);
		bytes_u64(out, 8ULL * feature_write_ids(writer->recording, i, &ids));
	}
	bytes_add(out, ids.array.items, ids.array.count);
	out->failed |= ids.failed;
	bytes_free(&ids);
	header.records_offset = writer->records_offset = out->array.count;
	bytes_patch(out, 0, &header, sizeof(header));
	emit_scratch(writer);
}

static int open_output(struct data_writer *writer)
{
	struct destination *to = &writer->destination;
	int fd;

	if (!strcmp(writer->path, "-")) {
		writer->path = "stdout";
		writer->is_pipe = true;
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	}
	if (!destination_find(to, writer->path))
		return -1;
	if (to->exists && S_ISREG(to->status.st_mode) && to->status.st_size) {
		text_format(writer->new_name, sizeof(writer->new_name), ".prof.%x.%x",
			    (uint32_t)getpid(), (uint32_t)clock_ns(CLOCK_MONOTONIC));
		return openat(to->folder, writer->new_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      0600);
	}
	writer->provisional = !to->exists;
	fd = destination_open(to, 0600);
	if (fd >= 0 && to->is_proc_link)
		(void)!ftruncate(fd, 0);
	return fd;
}

static bool cannot_write(const struct data_writer *writer, const char *suffix, int cause,
			 struct error *error)
{
	return fail(error, "cannot write %s%s: %s; choose another place with -o FILE", writer->path,
		    suffix, destination_explain(cause));
}

bool data_writer_open(struct data_writer *writer, const char *path,
		      const struct recording *recording, struct error *error)
{
	*writer = (struct data_writer){ .recording = recording,
					.path = path,
					.destination.folder = -1,
					.announced_ids = recording->ids.count };
	out_init(&writer->out, open_output(writer));
	if (writer->out.fd < 0) {
		cannot_write(writer, "", errno, error);
		destination_close(&writer->destination);
		return false;
	}
	writer->is_pipe |= lseek(writer->out.fd, 0, SEEK_CUR) < 0;
	if (writer->is_pipe)
		write_pipe_start(writer);
	else
		write_file_start(writer);
	return out_flush(&writer->out) || data_writer_close(writer, error);
}

bool data_writer_commit(struct data_writer *writer, struct error *error)
{
	const struct destination *to = &writer->destination;
	char old_name[sizeof(to->name) + 4];

	writer->provisional = false;
	if (!writer->new_name[0])
		return true;
	text_format(old_name, sizeof(old_name), "%s.old", to->name);
	if (renameat(to->folder, to->name, to->folder, old_name) ||
	    renameat(to->folder, writer->new_name, to->folder, to->name))
		return cannot_write(writer, errno == EISDIR ? ".old" : "", errno, error);
	writer->new_name[0] = '\0';
	return true;
}

/* perf gives up at an ID that the header lacks, as it does those of events opened since. */
static void replace_late_id(struct data_writer *writer, const struct record *record)
{
	const struct recording *recording = writer->recording;
	uint32_t index = table_find(&recording->ids, &record->id);
	uint64_t id;

	if (index == TABLE_NONE || index < writer->announced_ids)
		return;
	id = recording_first_id(recording, record->event);
	bytes_patch(&writer->scratch,
		    record_id_offset(recording, record->type, writer->scratch.array.count), &id,
		    sizeof(id));
}

bool data_writer_add(struct data_writer *writer, const struct record *record)
{
	if (record->bytes.size && writer->recording->ids.count == writer->announced_ids) {
		out_bytes(&writer->out, record->bytes.data, record->bytes.size);
	} else {
		if (record->bytes.size)
			bytes_add(&writer->scratch, record->bytes.data, record->bytes.size);
		else
			record_encode(writer->recording, record, &writer->scratch);
		replace_late_id(writer, record);
		emit_scratch(writer);
	}
	/* So that a kill loses no more than the last round. */
	if (record->type == RECORD_ROUND)
		out_flush(&writer->out);
	return !writer->out.error;
}

static void write_file_end(struct data_writer *writer)
{
	struct file_header header = file_header(writer);
	uint64_t table[2 * FEATURE_EVENT_DESC], sections_offset;
	struct bytes *out = &writer->scratch;
	size_t count = 0;

	header.records_size = writer->out.total - writer->records_offset;
	for (uint32_t feature = 1; feature <= FEATURE_EVENT_DESC; feature++) {
		uint32_t start = out->array.count;

		if (!feature_write(writer->recording, feature, out))
			continue;
		header.features[0] |= 1UL << feature;
		table[count++] = start;
		table[count++] = out->array.count - start;
	}
	sections_offset = writer->out.total + count * sizeof(table[0]);
	for (size_t i = 0; i < count; i += 2)
		table[i] += sections_offset;
	out_bytes(&writer->out, table, count * sizeof(table[0]));
	emit_scratch(writer);
	/* Without room for the sections, the file ends like any other that was cut short. */
	if (!out_flush(&writer->out))
		(void)!ftruncate(writer->out.fd,
				 (off_t)(writer->records_offset + header.records_size));
	else if (pwrite(writer->out.fd, &header, sizeof(header), 0) < 0)
		writer->out.error = errno;
}

bool data_writer_close(struct data_writer *writer, struct error *error)
{
	if (out_flush(&writer->out) && !writer->is_pipe)
		write_file_end(writer);
	if (close(writer->out.fd) && !writer->out.error)
		writer->out.error = errno;
	if (writer->new_name[0] || writer->provisional)
		unlinkat(writer->destination.folder,
			 writer->provisional ? writer->destination.name : writer->new_name, 0);
	destination_close(&writer->destination);
	bytes_free(&writer->scratch);
	return !writer->out.error || cannot_write(writer, "", writer->out.error, error);
}
