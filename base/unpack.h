/* Decompresses a whole xz, gzip or zstd file into memory. */
#ifndef BASE_UNPACK_H
#define BASE_UNPACK_H

#include "base/reader.h"

#define UNPACK_LIMIT_MIB 256

/* zlib cannot shrink anything by more than this. */
enum {
	INFLATION_LIMIT = 1032
};

enum unpack_status {
	UNPACK_OK,
	UNPACK_NOT_PACKED,
	UNPACK_DAMAGED,
	UNPACK_TOO_LARGE,
	UNPACK_NO_MEMORY,
	UNPACK_LEFT_OUT, /* of this edition */
};

/* On success, the caller frees *DATA. */
enum unpack_status unpack(struct span packed, uint8_t **data, size_t *size);

/* The cause and the way out, for a status from UNPACK_DAMAGED on. */
const char *unpack_explain(enum unpack_status status);

#endif
