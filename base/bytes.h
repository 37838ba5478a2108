/* Builds binary data in memory, in the host's byte order. Failure is sticky, as in a reader. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "base/array.h"
#include "base/macros.h"
#include "base/reader.h"

/* A zeroed struct is empty. */
struct bytes {
	struct array array;
	bool failed; /* memory ran out */
};

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_u8(struct bytes *bytes, uint8_t value);
void bytes_u16(struct bytes *bytes, uint16_t value);
void bytes_u32(struct bytes *bytes, uint32_t value);
void bytes_u64(struct bytes *bytes, uint64_t value);
void bytes_zeros(struct bytes *bytes, size_t count);

/* Adds TEXT and its NUL, then zeros until that is a multiple of UNIT bytes. */
void bytes_string(struct bytes *bytes, const char *text, size_t unit);

/* Adds text. A NUL follows it, but is not counted. */
void bytes_printf(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2);

/* Overwrites bytes that were added before. */
void bytes_patch(struct bytes *bytes, size_t offset, const void *data, size_t size);

/* The string at *OFFSET, which moves on to the next. NULL past the last that has its NUL. */
const char *bytes_next_string(const struct bytes *bytes, size_t *offset);

struct span bytes_span(const struct bytes *bytes);

/* Empties the buffer and keeps its memory. */
void bytes_clear(struct bytes *bytes);
void bytes_free(struct bytes *bytes);

#endif
