/* Each format states or bounds its size, so the limit is checked before any work is done. */
#include "base/unpack.h"

#include <lzma.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"

#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

enum {
	LIMIT = UNPACK_LIMIT_MIB << 20,
	GZIP_WINDOW = 16 + MAX_WBITS,
	XZ_CHECK_OFFSET = 7
};

static uint64_t gzip_size(struct span packed)
{
	struct reader in = reader_of(packed, false);

	reader_seek(&in, packed.size - 4);
	return read_u32(&in);
}

static enum unpack_status gzip_decode(struct span packed, uint8_t *into, size_t size)
{
	z_stream stream = { .next_in = packed.data,
			    .avail_in = (uInt)MIN(packed.size, INT32_MAX),
			    .avail_out = (uInt)size };
	int result = inflateInit2(&stream, GZIP_WINDOW);

	stream.next_out = into;
	if (result == Z_OK)
		result = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	if (result == Z_MEM_ERROR)
		return UNPACK_NO_MEMORY;
	return result == Z_STREAM_END && !stream.avail_out ? UNPACK_OK : UNPACK_DAMAGED;
}

/* Adds up the index of blocks, to which the footer leads. 0 if there is none. */
static uint64_t xz_size(struct span packed)
{
	struct reader in = reader_of(packed, false);
	uint64_t footer = (uint64_t)packed.size - LZMA_STREAM_HEADER_SIZE, total = 0;

	reader_seek(&in, footer + 4);
	reader_seek(&in, footer - 4 * (read_u32(&in) + 1ULL));
	if (read_u8(&in))
		return 0;
	for (uint64_t count = read_uleb(&in); count && reader_ok(&in); count--) {
		uint64_t size;

		read_uleb(&in);
		size = read_uleb(&in);
		total += MIN(size, LIMIT + 1U);
	}
	return reader_ok(&in) ? total : 0;
}

/* Block by block, as only so can the dictionary be cut down to what the data can use. */
static enum unpack_status xz_decode(struct span packed, uint8_t *into, size_t size)
{
	struct reader in = reader_of(packed, false);
	lzma_ret result = LZMA_OK;
	lzma_check check;

	reader_seek(&in, XZ_CHECK_OFFSET);
	check = read_u8(&in);
	reader_seek(&in, LZMA_STREAM_HEADER_SIZE);
	for (size_t done = 0; !result && done < size;) {
		lzma_filter filters[LZMA_FILTERS_MAX + 1];
		lzma_block block = { .check = check, .filters = filters };
		const uint8_t *header = in.data + in.position;

		block.header_size = lzma_block_header_size_decode(read_u8(&in));
		if (!reader_skip(&in, block.header_size - 1))
			return UNPACK_DAMAGED;
		result = lzma_block_header_decode(&block, NULL, header);
		if (result)
			break;
		if (filters[0].id == LZMA_FILTER_LZMA2) {
			lzma_options_lzma *options = filters[0].options;

			options->dict_size = (uint32_t)MIN(options->dict_size, size);
		}
		result = lzma_block_buffer_decode(&block, NULL, in.data, &in.position, in.size,
						  into, &done, size);
		for (const lzma_filter *filter = filters; filter->id != LZMA_VLI_UNKNOWN; filter++)
			free(filter->options);
	}
	if (result == LZMA_MEM_ERROR)
		return UNPACK_NO_MEMORY;
	/* The index, which starts with a zero, follows the last block. */
	return result || read_u8(&in) ? UNPACK_DAMAGED : UNPACK_OK;
}

/* Exact if each frame states its size. One that was written to a pipe does not. */
static uint64_t zstd_size(struct span packed)
{
	uint64_t bound = ZSTD_decompressBound(packed.data, packed.size);

	return bound == ZSTD_CONTENTSIZE_ERROR ? 0 : bound;
}

static enum unpack_status zstd_decode(struct span packed, uint8_t *into, size_t *size)
{
	*size = ZSTD_decompress(into, *size, packed.data, packed.size);
	if (ZSTD_getErrorCode(*size) == ZSTD_error_memory_allocation)
		return UNPACK_NO_MEMORY;
	return ZSTD_isError(*size) ? UNPACK_DAMAGED : UNPACK_OK;
}

enum unpack_status unpack(struct span packed, uint8_t **data, size_t *size)
{
	bool is_xz = span_starts_with(packed, "\3757zXZ");
	bool is_gzip = span_starts_with(packed, "\x1f\x8b");
	enum unpack_status status;
	uint64_t stated;

	if (!is_xz && !is_gzip && !span_starts_with(packed, "\x28\xb5\x2f\xfd"))
		return UNPACK_NOT_PACKED;
	stated = is_xz ? xz_size(packed) : is_gzip ? gzip_size(packed) : zstd_size(packed);
	/* What ends a gzip file that was cut short is no size: zlib cannot shrink so much. */
	if (!stated || (is_gzip && stated / INFLATION_LIMIT > packed.size))
		return UNPACK_DAMAGED;
	if (stated > LIMIT)
		return UNPACK_TOO_LARGE;
	*size = (size_t)stated;
	*data = malloc(*size);
	if (!*data)
		return UNPACK_NO_MEMORY;
	if (is_xz || is_gzip)
		status = (is_xz ? xz_decode : gzip_decode)(packed, *data, *size);
	else
		status = zstd_decode(packed, *data, size);
	if (status)
		free(*data);
	return status;
}

const char *unpack_explain(enum unpack_status status)
{
	switch (status) {
	case UNPACK_TOO_LARGE:
		return "it unpacks to over " TEXT_OF(
			UNPACK_LIMIT_MIB) " MiB; use `xz -d`, `gzip -d` or `zstd -d`";
	case UNPACK_NO_MEMORY:
		return shortage_tell(SHORTAGE_MEMORY);
	default:
		return "it is damaged or compressed with unusual options; try `xz -d`, "
		       "`gzip -d` or `zstd -d`";
	}
}
