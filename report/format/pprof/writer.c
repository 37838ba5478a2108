/* Compresses the fields as they are written. */
#include "report/format/pprof/writer.h"

enum {
	BATCH = 4096
};

static void compress_field(struct writer *writer, int flush)
{
	z_stream *stream = &writer->stream;
	uint8_t block[BATCH];

	writer->out->failed |= writer->field.failed;
	stream->next_in = writer->field.array.items;
	stream->avail_in = writer->field.array.count;
	do {
		stream->next_out = block;
		stream->avail_out = sizeof(block);
		deflate(stream, flush);
		bytes_add(writer->out, block, sizeof(block) - stream->avail_out);
	} while (!stream->avail_out);
	bytes_clear(&writer->field);
}

void pprof_emit(struct writer *writer, enum pprof_field field)
{
	proto_nest(&writer->field, field, &writer->message);
	if (writer->field.array.count > BATCH)
		compress_field(writer, Z_NO_FLUSH);
}

void pprof_finish(struct writer *writer)
{
	compress_field(writer, Z_FINISH);
}
