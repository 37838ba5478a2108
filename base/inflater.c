#include "base/inflater.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/unpack.h"

/* A checkpoint is a copy of zlib's state, 40 KB. */
enum {
	LOOK_BACK = 32 << 10,
	WINDOW_SIZE = 3 * LOOK_BACK,
	CHECKPOINTS = 24,
	LEAST_SPACING = 256 << 10,
	PASSES_BEFORE_KEEPING = 4
};

struct checkpoint {
	z_stream stream;
	uint64_t position; /* 0 if not taken */
};

struct inflater {
	struct span compressed;
	z_stream stream;
	ZSTD_DCtx *zstd; /* NULL for zlib, and once there is `whole` */
	ZSTD_inBuffer zstd_input;
	uint8_t *whole; /* all of the data, or NULL */
	uint64_t size, repeated; /* the bytes of zstd that were given up to start over */
	uint64_t position; /* of the next byte that the stream gives */
	uint64_t spacing, effort;
	bool went_back;
	size_t held; /* the bytes before `position` that are in the window */
	struct checkpoint checkpoints[CHECKPOINTS];
	uint8_t window[WINDOW_SIZE];
};

struct inflater *inflater_open(struct span compressed, uint64_t size, bool is_zstd)
{
	struct inflater *inflater = calloc(1, sizeof(*inflater));

	if (inflater && is_zstd)
		inflater->zstd = ZSTD_createDCtx();
	if (!inflater || (is_zstd ? !inflater->zstd : inflateInit(&inflater->stream) != Z_OK)) {
		free(inflater);
		return NULL;
	}
	inflater->compressed = compressed;
	inflater->stream.next_in = compressed.data;
	inflater->zstd_input = (ZSTD_inBuffer){ compressed.data, compressed.size, 0 };
	inflater->size = size;
	inflater->spacing = MAX(size / CHECKPOINTS + 1, LEAST_SPACING);
	return inflater;
}

/* Goes to the last known place before OFFSET, unless the stream is nearer already. */
static enum inflater_status jump_towards(struct inflater *inflater, uint64_t offset)
{
	bool behind = offset < inflater->position - inflater->held;
	struct checkpoint *best = NULL;
	int result;

	for (struct checkpoint *at = inflater->checkpoints;
	     at < inflater->checkpoints + CHECKPOINTS; at++)
		if (at->position && at->position <= offset)
			best = at;
	if (!behind && (!best || best->position <= inflater->position))
		return INFLATER_OK;
	inflateEnd(&inflater->stream);
	inflater->stream = (z_stream){ .next_in = inflater->compressed.data };
	result = best ? inflateCopy(&inflater->stream, &best->stream)
		      : inflateInit(&inflater->stream);
	inflater->position = result != Z_OK ? UINT64_MAX : best ? best->position : 0;
	inflater->held = 0;
	inflater->went_back = true;
	return result == Z_OK ? INFLATER_OK : INFLATER_NO_MEMORY;
}

static void leave_checkpoint(struct inflater *inflater)
{
	uint64_t index = MIN(inflater->position / inflater->spacing, CHECKPOINTS - 1);
	struct checkpoint *checkpoint = &inflater->checkpoints[index];

	if (inflater->went_back && index && !checkpoint->position &&
	    inflateCopy(&checkpoint->stream, &inflater->stream) == Z_OK)
		checkpoint->position = inflater->position;
}

static enum inflater_status inflate_more(struct inflater *inflater)
{
	z_stream *stream = &inflater->stream;
	size_t kept = MIN(inflater->held, LOOK_BACK);
	size_t used = (size_t)(stream->next_in - inflater->compressed.data);
	int result;

	leave_checkpoint(inflater);
	memmove(inflater->window, inflater->window + inflater->held - kept, kept);
	stream->avail_in = (uInt)MIN(inflater->compressed.size - used, INT32_MAX);
	stream->next_out = inflater->window + kept;
	stream->avail_out = (uInt)(WINDOW_SIZE - kept);
	result = inflate(stream, Z_NO_FLUSH);
	inflater->held = WINDOW_SIZE - stream->avail_out;
	inflater->position += inflater->held - kept;
	inflater->effort += WINDOW_SIZE - kept;
	if (result == Z_MEM_ERROR)
		return INFLATER_NO_MEMORY;
	return inflater->held > kept && result >= Z_OK ? INFLATER_OK : INFLATER_DAMAGED;
}

static enum inflater_status zstd_status(size_t result, bool has_enough)
{
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return INFLATER_NO_MEMORY;
	return has_enough && !ZSTD_isError(result) ? INFLATER_OK : INFLATER_DAMAGED;
}

static void zstd_start_over(struct inflater *inflater)
{
	ZSTD_DCtx_reset(inflater->zstd, ZSTD_reset_session_only);
	inflater->repeated += inflater->position;
	inflater->position = inflater->held = inflater->zstd_input.pos = 0;
}

/* In one go, for which libzstd needs no window of its own. */
static enum inflater_status zstd_read_all(struct inflater *inflater, uint8_t *into)
{
	size_t result = ZSTD_decompressDCtx(inflater->zstd, into, (size_t)inflater->size,
					    inflater->compressed.data, inflater->compressed.size);

	inflater->effort += inflater->size;
	zstd_start_over(inflater);
	return zstd_status(result, result == inflater->size);
}

static void zstd_go_back(struct inflater *inflater)
{
	zstd_start_over(inflater);
	if (inflater->repeated / PASSES_BEFORE_KEEPING < inflater->size ||
	    inflater->size > UNPACK_LIMIT_MIB << 20)
		return;
	inflater->repeated = 0;
	inflater->whole = malloc((size_t)inflater->size);
	if (inflater->whole && !zstd_read_all(inflater, inflater->whole)) {
		ZSTD_freeDCtx(inflater->zstd);
		inflater->zstd = NULL;
	} else {
		free(inflater->whole);
		inflater->whole = NULL;
	}
}

static enum inflater_status zstd_more(struct inflater *inflater)
{
	size_t kept = MIN(inflater->held, LOOK_BACK), used = inflater->zstd_input.pos, result;
	ZSTD_outBuffer out = { inflater->window, WINDOW_SIZE, kept };

	memmove(inflater->window, inflater->window + inflater->held - kept, kept);
	result = ZSTD_decompressStream(inflater->zstd, &out, &inflater->zstd_input);
	inflater->held = out.pos;
	inflater->position += out.pos - kept;
	inflater->effort += MAX(out.pos - kept, inflater->zstd_input.pos - used);
	/* After an error, the decoder's state is undefined. */
	if (ZSTD_isError(result))
		zstd_start_over(inflater);
	/* A call ends with its frame, which may be empty. */
	return zstd_status(result, out.pos > kept || inflater->zstd_input.pos > used);
}

static enum inflater_status copy_from_whole(const struct inflater *inflater, uint64_t offset,
					    uint8_t *into, size_t size)
{
	if (offset > inflater->size || size > inflater->size - offset)
		return INFLATER_DAMAGED;
	memcpy(into, inflater->whole + offset, size);
	return INFLATER_OK;
}

enum inflater_status inflater_read(struct inflater *inflater, uint64_t offset, uint8_t *into,
				   size_t size)
{
	enum inflater_status status = INFLATER_OK;

	if (inflater->zstd && !offset && size == inflater->size)
		return zstd_read_all(inflater, into);
	if (inflater->zstd && offset < inflater->position - inflater->held)
		zstd_go_back(inflater);
	if (inflater->whole)
		return copy_from_whole(inflater, offset, into, size);
	if (!inflater->zstd)
		status = jump_towards(inflater, offset);
	while (size && !status) {
		size_t ready;

		if (offset >= inflater->position) {
			status = inflater->zstd ? zstd_more(inflater) : inflate_more(inflater);
			continue;
		}
		ready = (size_t)(inflater->position - offset);
		memcpy(into, inflater->window + inflater->held - ready, MIN(ready, size));
		ready = MIN(ready, size);
		into += ready;
		offset += ready;
		size -= ready;
	}
	return status;
}

uint64_t inflater_take_effort(struct inflater *inflater)
{
	uint64_t effort = inflater->effort;

	inflater->effort = 0;
	return effort;
}

void inflater_close(struct inflater *inflater)
{
	if (!inflater)
		return;
	for (size_t i = 0; i < CHECKPOINTS; i++)
		if (inflater->checkpoints[i].position)
			inflateEnd(&inflater->checkpoints[i].stream);
	inflateEnd(&inflater->stream);
	ZSTD_freeDCtx(inflater->zstd);
	free(inflater->whole);
	free(inflater);
}
