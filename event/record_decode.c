#include "event/record.h"

#include <sys/sysmacros.h>

#include "event/record_wire.h"

enum {
	KSYMBOL_FREED = 1,
	BRANCH_ENTRY_SIZE = 24
};

/* The bytes that these 64-bit fields take. */
static uint32_t size_of(uint64_t fields)
{
	uint32_t size = 0;

	for (; fields; fields &= fields - 1)
		size += 8;
	return size;
}

size_t record_id_offset(const struct recording *recording, uint32_t type, size_t size)
{
	uint64_t fields = recording_event(recording, 0)->attr.sample_type;

	if (fields & SAMPLE_IDENTIFIER)
		fields = 0;
	if (type == RECORD_SAMPLE)
		return RECORD_HEADER_SIZE +
		       size_of(fields & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR));
	return size - 8 - size_of(fields & (SAMPLE_STREAM_ID | SAMPLE_CPU));
}

static uint32_t find_event(const struct recording *recording, struct reader in, uint32_t type)
{
	const struct event_attr *first;
	uint64_t fields, id;

	if (recording->events.count <= 1)
		return recording->events.count ? 0 : TABLE_NONE;
	first = &recording_event(recording, 0)->attr;
	fields = first->sample_type;
	if (!(fields & (SAMPLE_ID | SAMPLE_IDENTIFIER)) ||
	    (type != RECORD_SAMPLE && !(first->flags & ATTR_SAMPLE_ID_ALL)))
		return 0;
	reader_seek(&in, record_id_offset(recording, type, in.size));
	id = read_u64(&in);
	return id ? recording_find_id(recording, id) : 0;
}

/* Reads the header, and gives the attribute of the record's event, or unless EXACT the first one;
 * NULL if it has none. */
static const struct event_attr *read_header(const struct recording *recording, struct reader *in,
					    struct record *record, bool exact)
{
	record->type = read_u32(in);
	record->misc = read_u16(in);
	read_u16(in);
	record->event = exact ? find_event(recording, *in, record->type) : 0;
	if (record->event == TABLE_NONE && record->type != RECORD_SAMPLE && recording->events.count)
		record->event = 0;
	return record->event == TABLE_NONE ? NULL
					   : &recording_event(recording, record->event)->attr;
}

/* Reads the fields that say where and when, which samples and trailers order alike. */
static void read_origin(struct reader *in, uint64_t fields, struct record *record)
{
	if (fields & SAMPLE_TID) {
		record->pid = read_u32(in);
		record->tid = read_u32(in);
	}
	if (fields & SAMPLE_TIME)
		record->time = read_u64(in);
	if (fields & SAMPLE_ADDR)
		read_u64(in);
	if (fields & SAMPLE_ID)
		record->id = read_u64(in);
	if (fields & SAMPLE_STREAM_ID)
		read_u64(in);
	if (fields & SAMPLE_CPU) {
		record->cpu = read_u32(in);
		read_u32(in);
	}
}

static struct span read_items(struct reader *in, uint64_t count, uint32_t size)
{
	return read_span(in, MIN(count, RECORD_SIZE_LIMIT) * size);
}

static struct span read_counts(struct reader *in, uint64_t format)
{
	size_t start = in->position;
	uint64_t count = format & READ_GROUP ? read_u64(in) : 1;

	reader_skip(in, size_of(format & (READ_TIME_ENABLED | READ_TIME_RUNNING)));
	read_items(in, count, 8 + size_of(format & (READ_ID | READ_LOST)));
	return (struct span){ in->data + start, in->position - start };
}

static void skip_branches(struct reader *in, uint64_t kinds)
{
	uint64_t count = read_u64(in);

	reader_skip(in, size_of(kinds & BRANCH_HW_INDEX));
	read_items(in, count, BRANCH_ENTRY_SIZE + size_of(kinds & BRANCH_COUNTERS));
}

static void read_user_state(struct reader *in, const struct event_attr *attr, struct sample *sample)
{
	if (attr->sample_type & SAMPLE_REGS_USER) {
		sample->register_abi = read_u64(in);
		if (sample->register_abi)
			sample->registers = read_span(in, size_of(attr->user_registers));
	}
	if (attr->sample_type & SAMPLE_STACK_USER) {
		struct span room = read_span(in, read_u64(in));

		if (room.size)
			sample->stack = span_part(room, 0, read_u64(in));
		sample->stack_full = room.size && sample->stack.size == room.size;
	}
}

static void read_sample(struct reader *in, const struct event_attr *attr, struct record *record)
{
	struct sample *sample = &record->sample;
	uint64_t fields = attr->sample_type;

	if (fields & SAMPLE_IDENTIFIER)
		record->id = read_u64(in);
	if (fields & SAMPLE_IP)
		sample->ip = read_u64(in);
	read_origin(in, fields, record);
	if (fields & SAMPLE_PERIOD)
		sample->period = read_u64(in);
	else
		sample->period = attr->flags & ATTR_FREQ ? 1 : attr->period;
	if (fields & SAMPLE_READ)
		sample->counts = read_counts(in, attr->read_format);
	if (fields & SAMPLE_CALLCHAIN)
		sample->chain = read_items(in, read_u64(in), 8);
	if (fields & SAMPLE_RAW)
		sample->raw = read_span(in, read_u32(in));
	if (fields & SAMPLE_BRANCH_STACK)
		skip_branches(in, attr->branch_sample_type);
	read_user_state(in, attr, sample);
}

static void read_inode(struct reader *in, struct dso_identity *identity)
{
	uint32_t device_major = read_u32(in), device_minor = read_u32(in);
	uint64_t inode = read_u64(in), generation = read_u64(in);

	if (device_major == MAJOR_OF_CODE_HASH) {
		identity->code_hash = generation;
		return;
	}
	identity->device = makedev(device_major, device_minor);
	identity->inode = inode;
	identity->generation = generation;
}

static void read_identity(struct reader *in, uint16_t misc, struct dso_identity *identity)
{
	struct reader part = read_part(in, 24);

	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = read_u8(&part);
		uint32_t padding = (uint32_t)read_sized(&part, 3);

		/*
		 * While another tool asks for build IDs, some kernels leave this flag on records
		 * that hold a device and inode. A real ID is never this short.
		 */
		if (size >= 8 && size <= BUILD_ID_LIMIT && !padding) {
			struct span bytes = read_span(&part, size);
			struct reader words = reader_of(bytes, false);

			if (read_u32(&words) >> 8)
				identity->build_id = build_id_of(bytes);
		}
		if (identity->build_id.size)
			return;
		reader_seek(&part, 0);
	}
	read_inode(&part, identity);
}

static void read_mapping(struct reader *in, struct record *record)
{
	struct mapping *mapping = &record->mapping;

	mapping->start = read_u64(in);
	mapping->size = read_u64(in);
	mapping->offset = read_u64(in);
	mapping->identity = (struct dso_identity){ .kind = DSO_FILE };
	if (record->type == RECORD_MMAP2) {
		read_identity(in, record->misc, &mapping->identity);
		mapping->protection = read_u32(in);
		mapping->flags = read_u32(in);
	}
	mapping->path = read_string(in);
}

static void read_body(struct reader *in, struct record *record)
{
	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_COMM:
		record->pid = read_u32(in);
		record->tid = read_u32(in);
		if (record->type == RECORD_COMM)
			record->comm = read_string(in);
		else
			read_mapping(in, record);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		record->pid = read_u32(in);
		record->parent.pid = read_u32(in);
		record->tid = read_u32(in);
		record->parent.tid = read_u32(in);
		break;
	case RECORD_LOST:
		read_u64(in);
		record->lost = read_u64(in);
		break;
	case RECORD_LOST_SAMPLES:
		record->lost = read_u64(in);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		record->deferred.cookie = read_u64(in);
		record->deferred.chain = read_items(in, read_u64(in), 8);
		break;
	case RECORD_KSYMBOL:
		record->code.start = read_u64(in);
		record->code.size = read_u32(in);
		read_u16(in);
		record->code.freed = read_u16(in) & KSYMBOL_FREED;
		record->code.name = read_string(in);
		break;
	default:
		break;
	}
}

static uint64_t trailer_fields(const struct event_attr *attr)
{
	return attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type & TRAILER_FIELDS : 0;
}

bool record_decode(const struct recording *recording, struct span bytes, struct record *record)
{
	struct reader in = reader_of(bytes, recording->big_endian), trailer = in;
	const struct event_attr *attr;

	*record = (struct record){ .pid = NO_PID, .tid = NO_PID, .cpu = NO_CPU, .bytes = bytes };
	attr = read_header(recording, &in, record, true);
	if (!attr)
		return false;
	if (record->type == RECORD_SAMPLE) {
		read_sample(&in, attr, record);
	} else {
		reader_seek(&trailer, bytes.size - size_of(trailer_fields(attr)));
		read_origin(&trailer, trailer_fields(attr), record);
		read_body(&in, record);
	}
	return reader_ok(&in);
}

uint64_t record_time(const struct recording *recording, struct span bytes)
{
	struct reader in = reader_of(bytes, recording->big_endian);
	struct record header;
	const struct event_attr *attr =
		read_header(recording, &in, &header, !recording->times_alike);

	if (!attr || !(trailer_fields(attr) & SAMPLE_TIME))
		return 0;
	if (header.type == RECORD_SAMPLE)
		reader_skip(&in, size_of(attr->sample_type &
					 (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID)));
	else
		reader_seek(&in, bytes.size - size_of(trailer_fields(attr) & ~SAMPLE_TID));
	return read_u64(&in);
}
