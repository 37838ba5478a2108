#include "base/reader.h"

#include <string.h>

/* In a table that does not end with a NUL. */
enum {
	STRING_SEARCH_LIMIT = 4096
};

void reader_seek(struct reader *in, uint64_t position)
{
	if (in->failed || position > in->size)
		reader_fail(in);
	else
		in->position = (size_t)position;
}

uint8_t read_u8(struct reader *in)
{
	return read_u8_fast(in);
}

uint16_t read_u16(struct reader *in)
{
	uint16_t value;

	if (!reader_skip(in, sizeof(value)))
		return 0;
	memcpy(&value, in->data + in->position - sizeof(value), sizeof(value));
	return in->swap ? __builtin_bswap16(value) : value;
}

uint32_t read_u32(struct reader *in)
{
	return read_u32_fast(in);
}

uint64_t read_u64(struct reader *in)
{
	uint64_t value;

	if (!reader_skip(in, sizeof(value)))
		return 0;
	memcpy(&value, in->data + in->position - sizeof(value), sizeof(value));
	return in->swap ? __builtin_bswap64(value) : value;
}

uint64_t read_sized(struct reader *in, uint32_t size)
{
	bool big_endian = in->swap != HOST_BIG_ENDIAN;
	uint64_t value = 0;

	if (size == 4)
		return read_u32(in);
	if (size == 8)
		return read_u64(in);
	if (size > 8 || size > reader_left(in)) {
		reader_fail(in);
		return 0;
	}
	for (uint32_t i = 0; i < size; i++)
		value |= (uint64_t)read_u8(in) << 8 * (big_endian ? size - 1 - i : i);
	return value;
}

uint64_t read_address(struct reader *in)
{
	return read_sized(in, in->address_size);
}

uint64_t read_offset(struct reader *in)
{
	return read_sized(in, in->offset_size);
}

/* Reads seven bits a byte, and gives in BITS how many of the 64 were filled. */
HOT_INLINE uint64_t read_leb(struct reader *in, uint32_t *bits)
{
	uint64_t value = 0;
	uint32_t shift = 0;

	while (reader_skip(in, 1)) {
		uint8_t byte = in->data[in->position - 1];

		if (shift < 64) {
			value |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		}
		if (byte < 0x80) {
			*bits = MIN(shift, 64);
			return value;
		}
	}
	*bits = 64;
	return 0;
}

uint64_t read_uleb(struct reader *in)
{
	uint32_t bits;

	return read_leb(in, &bits);
}

int64_t read_sleb(struct reader *in)
{
	uint32_t bits;
	uint64_t value = read_leb(in, &bits);

	return sign_extend(value, bits);
}

struct span read_span(struct reader *in, uint64_t size)
{
	if (!reader_skip(in, size) || !in->data)
		return (struct span){ 0 };
	return (struct span){ in->data + in->position - size, (size_t)size };
}

struct reader read_part(struct reader *in, uint64_t size)
{
	struct span span = read_span(in, size);
	struct reader part = *in;

	part.data = span.data;
	part.size = span.size;
	part.position = 0;
	return part;
}

const char *read_string(struct reader *in)
{
	const uint8_t *start = reader_left(in) ? in->data + in->position : NULL;
	const uint8_t *end = start ? memchr(start, 0, reader_left(in)) : NULL;

	if (!end) {
		reader_fail(in);
		return "";
	}
	in->position += (size_t)(end - start) + 1;
	return (const char *)start;
}

struct span span_part(struct span span, uint64_t offset, uint64_t size)
{
	if (!span.data || offset > span.size || size > span.size - offset)
		return (struct span){ 0 };
	return (struct span){ span.data + offset, (size_t)size };
}

const char *span_string(struct span span, uint64_t offset)
{
	if (offset >= span.size)
		return NULL;
	if (span.data[span.size - 1] &&
	    !memchr(span.data + offset, 0, MIN(span.size - (size_t)offset, STRING_SEARCH_LIMIT)))
		return NULL;
	return (const char *)span.data + offset;
}

bool span_starts_with(struct span span, const char *prefix)
{
	size_t length = strlen(prefix);

	return span.size >= length && span.data && !memcmp(span.data, prefix, length);
}
