/*
 * The bounds-checked cursor through which every byte from a file or the kernel is read.
 * A read past the end returns zero and makes the reader fail for good, so a parser reads
 * straight through and checks reader_ok() once.
 */
#ifndef BASE_READER_H
#define BASE_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Bytes that someone else owns. */
struct span {
	const uint8_t *data;
	size_t size;
};

struct reader {
	const uint8_t *data;
	size_t position, size;
	bool swap; /* the data's byte order is not the host's */
	bool failed; /* a read went past the end; position is then at the end */
	uint8_t address_size; /* for read_address() */
	uint8_t offset_size; /* for read_offset() */
};

HOT_INLINE struct reader reader_of(struct span span, bool big_endian)
{
	return (struct reader){
		span.data, 0, span.size, big_endian != HOST_BIG_ENDIAN, false, 8, 4
	};
}

HOT_INLINE bool reader_ok(const struct reader *in)
{
	return !in->failed;
}

HOT_INLINE size_t reader_left(const struct reader *in)
{
	return in->size - in->position;
}

HOT_INLINE void reader_fail(struct reader *in)
{
	in->failed = true;
	in->position = in->size;
}

/* Moves past SIZE bytes. False if they are not there. */
HOT_INLINE bool reader_skip(struct reader *in, uint64_t size)
{
	if (size > reader_left(in)) {
		reader_fail(in);
		return false;
	}
	in->position += (size_t)size;
	return true;
}

/* Asks the CPU to fetch the bytes that lie some way ahead, for a parser that leaps. */
HOT_INLINE void reader_prefetch(const struct reader *in)
{
	uintptr_t ahead = (uintptr_t)in->data + in->position + 1024;

	for (size_t i = 0; i < 256; i += 64)
		__builtin_prefetch((const void *)(ahead + i));
}

/* Moves to a position counted from the reader's start. A failed reader stays at its end. */
void reader_seek(struct reader *in, uint64_t position);

uint8_t read_u8(struct reader *in);
uint16_t read_u16(struct reader *in);
uint32_t read_u32(struct reader *in);
uint64_t read_u64(struct reader *in);

/* An unsigned number of 1 to 8 bytes. */
uint64_t read_sized(struct reader *in, uint32_t size);
uint64_t read_address(struct reader *in);
uint64_t read_offset(struct reader *in);
uint64_t read_uleb(struct reader *in);
int64_t read_sleb(struct reader *in);

/* read_u8(), read_u32() and read_uleb() for inner loops. */
HOT_INLINE uint8_t read_u8_fast(struct reader *in)
{
	return reader_skip(in, 1) ? in->data[in->position - 1] : 0;
}

HOT_INLINE uint32_t read_u32_fast(struct reader *in)
{
	uint32_t value;

	if (!reader_skip(in, sizeof(value)))
		return 0;
	__builtin_memcpy(&value, in->data + in->position - sizeof(value), sizeof(value));
	return in->swap ? __builtin_bswap32(value) : value;
}

HOT_INLINE uint64_t read_uleb_fast(struct reader *in)
{
	if (reader_left(in) && in->data[in->position] < 0x80)
		return in->data[in->position++];
	return read_uleb(in);
}

/* The next SIZE bytes; empty on failure. */
struct span read_span(struct reader *in, uint64_t size);

/* A reader of the next SIZE bytes with the same settings; it has failed if IN has. */
struct reader read_part(struct reader *in, uint64_t size);

/* A string whose NUL lies inside the data; "" on failure. */
const char *read_string(struct reader *in);

/* The part of SPAN at OFFSET; empty unless all SIZE bytes are there. */
struct span span_part(struct span span, uint64_t offset, uint64_t size);

/* The string at OFFSET of a string table; NULL unless its NUL lies inside. */
const char *span_string(struct span span, uint64_t offset);

bool span_starts_with(struct span span, const char *prefix);

/* The low BITS bits of VALUE as a signed number. */
HOT_INLINE int64_t sign_extend(uint64_t value, uint32_t bits)
{
	uint64_t sign = BIT(bits - 1);

	return (int64_t)(((value & (sign | (sign - 1))) ^ sign) - sign);
}

#endif
