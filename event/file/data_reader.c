/*
 * perf writes each CPU's ring in turn, then a "round" record. By the end of a round, every
 * record up to the latest time of the round before it has been written, and can be let go.
 * Until then a record waits where it lies. From the first compressed one on, it waits as a copy.
 */
#include "event/file/data_reader.h"

#include <string.h>

#include "base/file.h"
#include "base/progress.h"
#include "event/file/compressed.h"
#include "event/file/deferred.h"
#include "event/file/features.h"
#include "event/file/group.h"
#include "event/file/order.h"
#include "event/file/unread.h"

enum {
	/* How much of a pipe, or of copies, is held back for ordering if the writer marks no
	 * rounds. */
	PIPE_BACKLOG_LIMIT = 64 << 20,
	SECTION_LIMIT = 256 << 20,
	UPDATE_NAME = 2,
	SHORTEST_ATTR = 64,
};

struct section {
	uint64_t offset, size;
};

struct data_reader {
	struct input *input;
	struct input *store; /* where records wait: `input` or `copies` */
	struct input copies;
	struct compressed *compressed; /* NULL until the first such record */
	struct recording *recording;
	struct record_sink sink;
	struct error *error;
	struct order order;
	struct deferred deferred;
	struct table counts; /* of struct group_count */
	struct bytes frames; /* of a deferred chain */
	struct progress progress;
	uint64_t offset, end; /* of the records still to be scanned */
	uint64_t latest, safe_until; /* the latest time seen, now and a round ago */
	uint64_t damaged; /* records passed over */
	uint64_t unjoined; /* samples whose deferred frames never came */
	uint32_t unread; /* the kinds of data that we passed over */
	bool stopped; /* the sink has had enough, or memory has run out */
	bool out_of_memory;
	bool broken; /* the compressed stream cannot be read on */
};

static struct reader read_at(struct data_reader *data, uint64_t offset, uint64_t size)
{
	return reader_of(input_read(data->input, offset, MIN(size, SECTION_LIMIT)),
			 data->recording->big_endian);
}

static struct section read_section(struct reader *in)
{
	struct section section = { .offset = read_u64(in) };

	section.size = read_u64(in);
	return section;
}

static bool bad_header(struct data_reader *data)
{
	return fail(data->error, "%s: its perf.data header is cut short or damaged; record again",
		    data->input->name);
}

/* A file does not say that it was made with --off-cpu; its first two events show it. */
static bool is_off_cpu_pair(const struct event_attr *first, const struct event_attr *second)
{
	struct event_attr switches = attr_for_switches();

	return attr_is_clock(first) && second->type == switches.type &&
	       second->config == switches.config && second->period == switches.period &&
	       (second->flags & (switches.flags | ATTR_FREQ)) == switches.flags;
}

static bool add_event(struct data_reader *data, struct event_attr *attr, struct reader ids)
{
	uint32_t index = data->recording->events.count;

	if (index == EVENT_LIMIT)
		return fail(data->error, "%s: has more than %d events; record fewer",
			    data->input->name, EVENT_LIMIT);
	data->unread |= unread_in_samples(attr);
	if (!index)
		recording_take_notes(data->recording, attr);
	if (!recording_add_event(data->recording, attr))
		return fail_memory(data->error);
	if (index == OFF_CPU_EVENT)
		data->recording->off_cpu =
			is_off_cpu_pair(&recording_event(data->recording, 0)->attr, attr);
	while (reader_left(&ids) >= 8)
		if (!recording_add_id(data->recording, read_u64(&ids), index))
			return fail_memory(data->error);
	return true;
}

static bool read_attrs(struct data_reader *data, struct section attrs, uint64_t entry_size)
{
	uint64_t id_bytes = 0;

	if (entry_size < SHORTEST_ATTR + sizeof(struct section) || entry_size > attrs.size)
		return bad_header(data);
	for (uint64_t at = 0; entry_size <= attrs.size - at; at += entry_size) {
		struct reader in = read_at(data, attrs.offset + at, entry_size);
		struct event_attr attr = attr_read(read_part(&in, entry_size - sizeof(attrs)));
		struct section ids = read_section(&in);

		id_bytes += MIN(ids.size, SECTION_LIMIT);
		if (!reader_ok(&in) || id_bytes >= SECTION_LIMIT)
			return bad_header(data);
		if (!add_event(data, &attr, read_at(data, ids.offset, ids.size)))
			return false;
	}
	return true;
}

static void read_features(struct data_reader *data, uint64_t present, uint64_t table)
{
	/* A 32-bit big-endian writer orders the halves the other way. Every file names its host. */
	if (data->recording->big_endian && !(present & BIT(FEATURE_HOSTNAME)))
		present = present << 32 | present >> 32;
	for (uint32_t feature = 0; feature < 64; feature++)
		data->unread |= present & BIT(feature) ? unread_in_feature(feature) : 0;
	for (uint32_t feature = 0; feature <= FEATURE_EVENT_DESC; feature++) {
		struct section section;
		struct reader in;

		if (!(present & BIT(feature)))
			continue;
		in = read_at(data, table, sizeof(section));
		section = read_section(&in);
		table += sizeof(section);
		if (reader_ok(&in))
			in = read_at(data, section.offset, section.size);
		if (!reader_ok(&in) || in.size < section.size)
			data->recording->cut_short = true;
		feature_read(data->recording, feature, in);
	}
}

/* True if the table of features is at OFFSET. As a number, a record's header is far larger. */
static bool is_feature_table(struct data_reader *data, uint64_t offset)
{
	struct reader in = read_at(data, offset, sizeof(struct section));
	uint64_t first = read_section(&in).offset;

	return first > offset && first - offset <= FEATURE_LIMIT * sizeof(struct section);
}

static bool read_file_header(struct data_reader *data)
{
	struct reader in = read_at(data, PIPE_HEADER_SIZE, FILE_HEADER_SIZE - PIPE_HEADER_SIZE);
	uint64_t attr_size = read_u64(&in), features;
	struct section attrs = read_section(&in), records = read_section(&in);

	read_section(&in);
	features = read_u64(&in);
	if (!reader_ok(&in) || records.size > UINT64_MAX - records.offset)
		return bad_header(data);
	if (!read_attrs(data, attrs, attr_size))
		return false;
	data->offset = records.offset;
	/* A writer that was killed never filled in the size. */
	if (records.size || is_feature_table(data, records.offset)) {
		data->end = records.offset + records.size;
		read_features(data, features, data->end);
	} else {
		data->recording->cut_short = true;
	}
	return true;
}

/* The whole record at OFFSET of INPUT; empty if it is not all there. */
static struct span record_in(const struct data_reader *data, struct input *input, uint64_t offset)
{
	struct reader in = reader_of(input_read(input, offset + 6, 2), data->recording->big_endian);
	uint16_t size = read_u16(&in);

	if (size < RECORD_HEADER_SIZE)
		return (struct span){ 0 };
	return span_part(input_read(input, offset, size), 0, size);
}

static struct span record_at(struct data_reader *data, uint64_t offset)
{
	return record_in(data, data->store, offset);
}

/* Where the next record will lie in the store. */
static uint64_t store_end(const struct data_reader *data)
{
	return data->compressed ? data->copies.start + data->copies.buffer.count : data->offset;
}

static void hand_over(struct data_reader *data, const struct record *record)
{
	data->stopped = data->stopped || data->out_of_memory ||
			!data->sink.take(data->sink.context, record);
}

/* Gives the SAMPLE at OFFSET the frames of the record at CHAIN_OFFSET. */
static bool join_chain(struct data_reader *data, struct record *sample, uint64_t offset,
		       uint64_t chain_offset)
{
	struct record chain;

	/* Each read ends the life of the one before it. */
	bytes_clear(&data->frames);
	if (record_decode(data->recording, record_at(data, chain_offset), &chain) &&
	    chain.type == RECORD_CALLCHAIN_DEFERRED)
		bytes_add(&data->frames, chain.deferred.chain.data, chain.deferred.chain.size);
	if (!record_decode(data->recording, record_at(data, offset), sample) ||
	    !deferred_find(&data->deferred, data->recording, sample, &chain_offset))
		return false;
	data->out_of_memory |= data->frames.failed;
	if (!data->frames.array.count)
		data->unjoined++;
	else if (!deferred_join(&data->deferred, data->recording, sample,
				bytes_span(&data->frames)))
		data->out_of_memory = true;
	return true;
}

/* False if the record must wait for its user frames. To keep the order, so must all after it. */
static bool deliver(struct data_reader *data, uint64_t offset, struct span bytes, bool may_wait)
{
	struct record record, member;
	bool ok = record_decode(data->recording, bytes, &record);
	uint64_t chain_offset;
	struct group group;

	if (ok && deferred_find(&data->deferred, data->recording, &record, &chain_offset)) {
		if (chain_offset)
			ok = join_chain(data, &record, offset, chain_offset);
		else if (may_wait)
			return false;
		else
			data->unjoined++;
	}
	if (!ok) {
		data->damaged++;
	} else if (group_start(&group, data->recording, &record, &data->counts)) {
		while (group_next(&group, &member))
			hand_over(data, &member);
		data->out_of_memory |= group.out_of_memory;
	} else {
		hand_over(data, &record);
	}
	return true;
}

static bool deliver_until(struct data_reader *data, uint64_t time)
{
	struct record round = { .type = RECORD_ROUND };
	struct run *run;

	progress_update(&data->progress, data->offset, data->input->mapping.size);
	if (!order_settle(&data->order))
		return fail_memory(data->error);
	while (!data->stopped && (run = order_first(&data->order)) && run->time <= time) {
		struct span bytes = record_at(data, run->offset);

		if (!deliver(data, run->offset, bytes, time != UINT64_MAX))
			break;
		run->offset = bytes.size ? run->offset + bytes.size : run->end;
		if (run->offset < run->end)
			run->time = record_time(data->recording, record_at(data, run->offset));
		order_advance(&data->order);
	}
	run = order_first(&data->order);
	deferred_forget(&data->deferred, run ? run->time : time);
	/* Only damage or a late chain leaves many runs waiting; do not search them at every round.
	 */
	if (data->order.heap.count < 4096)
		input_forget(data->store, order_oldest_offset(&data->order, store_end(data)));
	hand_over(data, &round);
	return true;
}

/* Takes in one of the kernel's records, which lies at OFFSET of the store. */
static bool queue_record(struct data_reader *data, uint64_t offset, struct span bytes)
{
	struct reader in = reader_of(bytes, data->recording->big_endian);
	uint32_t type = read_u32(&in);
	struct record record;
	uint64_t time;

	data->unread |= unread_in_record(type);
	if (type == RECORD_CALLCHAIN_DEFERRED && record_decode(data->recording, bytes, &record) &&
	    !deferred_note(&data->deferred, &record, offset))
		return fail_memory(data->error);
	time = record_time(data->recording, bytes);
	if (!time || time == UINT64_MAX) {
		deliver(data, offset, bytes, false);
		return true;
	}
	data->latest = MAX(data->latest, time);
	return order_add(&data->order, time, offset, bytes.size) || fail_memory(data->error);
}

static bool queue_copy(struct data_reader *data, struct span bytes)
{
	struct array *buffer = &data->copies.buffer;
	uint64_t offset = store_end(data);

	if (!array_append(buffer, bytes.data, bytes.size, 1))
		return fail_memory(data->error);
	return queue_record(data, offset, bytes) &&
	       (buffer->count <= PIPE_BACKLOG_LIMIT || deliver_until(data, UINT64_MAX));
}

static bool read_compressed(struct data_reader *data, uint32_t type, struct reader body)
{
	enum compressed_status status = COMPRESSED_RECORD;
	struct span bytes;

	if (!data->compressed) {
		/* The offsets of the copies go on from those of the input, so none is used twice.
		 */
		data->copies = (struct input){ .start = data->offset, .at_end = true };
		data->compressed = compressed_open(data->recording->big_endian);
		if (!data->compressed)
			return fail_memory(data->error);
	}
	data->broken = !compressed_feed(data->compressed, type, body);
	if (data->store != &data->copies && !deliver_until(data, UINT64_MAX))
		return false;
	data->store = &data->copies;
	while (!data->stopped && !data->broken &&
	       (status = compressed_next(data->compressed, &bytes)) == COMPRESSED_RECORD)
		if (!queue_copy(data, bytes))
			return false;
	data->broken |= status == COMPRESSED_DAMAGED;
	return status != COMPRESSED_NO_MEMORY || fail_memory(data->error);
}

static bool read_attr_record(struct data_reader *data, struct reader in)
{
	struct reader peek = in;
	struct event_attr attr;
	uint32_t size;

	read_u32(&peek);
	size = read_u32(&peek);
	attr = attr_read(read_part(&in, size ? size : SHORTEST_ATTR));
	return reader_ok(&in) ? add_event(data, &attr, in) : bad_header(data);
}

static void read_event_update(struct recording *recording, struct reader in)
{
	uint64_t kind = read_u64(&in);
	uint32_t event = recording_find_id(recording, read_u64(&in));
	const char *name = kind == UPDATE_NAME ? read_string(&in) : "";

	if (event != TABLE_NONE && *name && (name = arena_string(&recording->arena, name)))
		recording_event(recording, event)->name = name;
}

/* Handles a record that the writer added. `offset` is already past it. */
static bool read_writer_record(struct data_reader *data, uint32_t type, struct reader in)
{
	uint64_t number;

	switch (type) {
	case RECORD_ATTR:
		return read_attr_record(data, in);
	case RECORD_TRACING_DATA:
		number = read_u32(&in);
		feature_read(data->recording, FEATURE_TRACING_DATA,
			     read_at(data, data->offset, number));
		data->offset += number;
		return true;
	case RECORD_AUXTRACE:
		number = read_u64(&in);
		data->offset += MIN(number, data->end - data->offset);
		return true;
	case RECORD_BUILD_ID:
		reader_seek(&in, 0);
		feature_read(data->recording, FEATURE_BUILD_ID, in);
		return true;
	case RECORD_FEATURE:
		number = read_u64(&in);
		feature_read(data->recording, number, in);
		return true;
	case RECORD_EVENT_UPDATE:
		read_event_update(data->recording, in);
		return true;
	case RECORD_ROUND:
		if (read_u64(&in) == NOTES_MARK)
			data->recording->duration = read_u64(&in);
		number = data->safe_until;
		data->safe_until = data->latest;
		return deliver_until(data, number);
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return read_compressed(data, type, in);
	default:
		return true;
	}
}

static bool scan_record(struct data_reader *data, struct span bytes)
{
	struct reader in = reader_of(bytes, data->recording->big_endian);
	uint64_t offset = data->offset;
	uint32_t type = read_u32(&in);

	read_u32(&in);
	data->offset += bytes.size;
	if (type < RECORD_ATTR)
		return data->compressed ? queue_copy(data, bytes)
					: queue_record(data, offset, bytes);
	data->unread |= unread_in_record(type);
	return read_writer_record(data, type, in);
}

static void warn_of_damage(struct data_reader *data)
{
	const struct input *input = data->input;
	bool at_end = data->end == UINT64_MAX ? !read_at(data, data->offset, 1).size
					      : data->offset >= data->end;

	if (!at_end || file_shrank(input->mapping) || input->error || data->broken ||
	    (data->compressed && compressed_is_midway(data->compressed)))
		data->recording->cut_short = true;
	if (data->recording->cut_short)
		warn("%s: cut short or damaged after %llu bytes (%s); showing what comes before",
		     input->name, (unsigned long long)data->offset,
		     input->error ? strerror(input->error)
				  : "was the recording killed, or the disk full?");
	data->recording->damaged = data->damaged;
	if (data->damaged)
		warn("%s: passed over %llu damaged records", input->name,
		     (unsigned long long)data->damaged);
	if (data->unjoined)
		warn("%s: lacks the deferred user frames of %llu samples; their stacks count as cut",
		     input->name, (unsigned long long)data->unjoined);
	unread_warn(input->name, data->unread);
}

static bool read_records(struct data_reader *data)
{
	while (!data->stopped && !data->broken && data->offset < data->end) {
		struct span bytes = record_in(data, data->input, data->offset);

		if (!bytes.size || bytes.size > data->end - data->offset)
			break;
		if (!scan_record(data, bytes))
			return false;
		if (data->compressed)
			input_forget(data->input, data->offset);
		else if (data->end == UINT64_MAX &&
			 data->input->buffer.count > PIPE_BACKLOG_LIMIT &&
			 !deliver_until(data, UINT64_MAX))
			return false;
	}
	if (!data->recording->events.count)
		return bad_header(data);
	if (!deliver_until(data, UINT64_MAX))
		return false;
	progress_end(&data->progress);
	if (data->out_of_memory)
		return fail_memory(data->error);
	if (!data->stopped && !data->recording->quiet)
		warn_of_damage(data);
	return true;
}

bool data_recognize(struct input *input)
{
	struct span start = input_read(input, 0, 8);

	return span_starts_with(start, "PERFILE2") || span_starts_with(start, "2ELIFREP");
}

bool data_read(struct input *input, struct recording *recording, struct record_sink sink,
	       struct error *error)
{
	struct data_reader data = { .input = input,
				    .store = input,
				    .recording = recording,
				    .sink = sink,
				    .counts = TABLE_OF(struct group_count, value),
				    .progress.step =
					    recording->shows_progress && input->mapping.size
						    ? "reading"
						    : NULL,
				    .error = error,
				    .offset = PIPE_HEADER_SIZE,
				    .end = UINT64_MAX };
	struct reader in;
	bool ok;

	if (!data_recognize(input))
		return fail(error, "%s: %s; make one with `prof record`", input->name,
			    input_read(input, 0, 1).size ? "is not a perf.data file" : "is empty");
	recording->big_endian = span_starts_with(input_read(input, 0, 1), "2");
	recording->finished = input->modified;
	deferred_init(&data.deferred);
	in = read_at(&data, 8, 8);
	ok = (read_u64(&in) == PIPE_HEADER_SIZE || read_file_header(&data)) && read_records(&data);
	compressed_close(data.compressed);
	array_free(&data.copies.buffer);
	order_free(&data.order);
	deferred_free(&data.deferred);
	table_free(&data.counts);
	bytes_free(&data.frames);
	return ok;
}
