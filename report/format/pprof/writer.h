/* What the two halves of the pprof writer share. */
#ifndef REPORT_FORMAT_PPROF_WRITER_H
#define REPORT_FORMAT_PPROF_WRITER_H

#define ZLIB_CONST
#include <zlib.h>

#include "report/format/pprof/fields.h"
#include "report/format/pprof/proto.h"
#include "report/view/view.h"

/* pprof's functions have the file, where ours leave it to each frame. */
struct filed_function {
	uint32_t function, file;
	uint32_t object;
};

struct object_extent {
	uint64_t first, last;
	bool used, unnamed, has_lines;
};

struct writer {
	const struct view *view;
	const struct profile *profile;
	struct bytes *out;
	uint64_t limit;
	z_stream stream;
	struct bytes field, message, part; /* each goes into the one before it */
	struct strings strings;
	struct table functions;
	struct object_extent *extents; /* by object */
	bool *used; /* by location */
};

static inline bool is_going(const struct writer *writer)
{
	return !writer->out->failed && writer->out->array.count <= writer->limit;
}

static inline void put(struct writer *writer, enum pprof_field field, uint64_t value)
{
	proto_number(&writer->message, field, value);
}

static inline uint32_t number_of(struct writer *writer, const char *text)
{
	uint32_t number = strings_add(&writer->strings, text);

	writer->out->failed |= !number && text && *text;
	return number;
}

static inline void put_text(struct writer *writer, enum pprof_field field, const char *text)
{
	put(writer, field, number_of(writer, text));
}

static inline void put_string(struct writer *writer, enum pprof_field field, uint32_t string)
{
	put_text(writer, field, profile_string(writer->profile, string));
}

/* Writes the message that has been put together as a FIELD of the profile. */
void pprof_emit(struct writer *writer, enum pprof_field field);

/* Writes what is held back, and the end of the gzip stream. */
void pprof_finish(struct writer *writer);

/* Writes the locations that are `used`, with their functions and mappings. */
void pprof_write_code(struct writer *writer);

#endif
