#include "event/file/compressed.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "event/abi.h"

struct compressed {
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer in; /* of `piece` */
	ZSTD_outBuffer out; /* of `plain` */
	size_t taken; /* of `plain` */
	bool big_endian;
	uint8_t piece[UINT16_MAX], plain[2 * UINT16_MAX];
};

struct compressed *compressed_open(bool big_endian)
{
	struct compressed *stream = calloc(1, sizeof(*stream));

	if (!stream || !(stream->zstd = ZSTD_createDCtx())) {
		free(stream);
		return NULL;
	}
	stream->out = (ZSTD_outBuffer){ stream->plain, sizeof(stream->plain), 0 };
	stream->big_endian = big_endian;
	return stream;
}

bool compressed_feed(struct compressed *stream, uint32_t type, struct reader body)
{
	/* The second form is padded to a multiple of 8 bytes. */
	uint64_t size = type == RECORD_COMPRESSED2 ? read_u64(&body) : reader_left(&body);
	struct span piece = read_span(&body, size);

	if (!reader_ok(&body) || piece.size > sizeof(stream->piece))
		return false;
	memcpy(stream->piece, piece.data, piece.size);
	stream->in = (ZSTD_inBuffer){ stream->piece, piece.size, 0 };
	return true;
}

enum compressed_status compressed_next(struct compressed *stream, struct span *record)
{
	for (;;) {
		struct span ready = { stream->plain + stream->taken,
				      stream->out.pos - stream->taken };
		struct reader header = reader_of(ready, stream->big_endian);
		uint32_t type = read_u32(&header);
		size_t result;
		uint16_t size;

		read_u16(&header);
		size = read_u16(&header);
		if (reader_ok(&header) && (size < RECORD_HEADER_SIZE || type >= RECORD_ATTR))
			return COMPRESSED_DAMAGED;
		if (reader_ok(&header) && size <= ready.size) {
			*record = (struct span){ ready.data, size };
			stream->taken += size;
			return COMPRESSED_RECORD;
		}
		/* libzstd takes a series of calls that have nothing to do for an error. */
		if (stream->in.pos == stream->in.size && stream->out.pos < stream->out.size)
			return COMPRESSED_NEEDS_MORE;
		memmove(stream->plain, ready.data, ready.size);
		stream->taken = 0;
		stream->out.pos = ready.size;
		result = ZSTD_decompressStream(stream->zstd, &stream->out, &stream->in);
		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			return COMPRESSED_NO_MEMORY;
		if (ZSTD_isError(result))
			return COMPRESSED_DAMAGED;
	}
}

bool compressed_is_midway(const struct compressed *stream)
{
	return stream->taken < stream->out.pos;
}

void compressed_close(struct compressed *stream)
{
	if (stream)
		ZSTD_freeDCtx(stream->zstd);
	free(stream);
}
