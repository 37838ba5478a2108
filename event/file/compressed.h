/*
 * `perf record -z` puts the kernel's records through one zstd stream, and cuts that into records of
 * its own. The cuts fall anywhere, also inside a record, and the stream has no end.
 */
#ifndef EVENT_FILE_COMPRESSED_H
#define EVENT_FILE_COMPRESSED_H

#include "base/reader.h"

enum compressed_status {
	COMPRESSED_RECORD,
	COMPRESSED_NEEDS_MORE,
	COMPRESSED_DAMAGED,
	COMPRESSED_NO_MEMORY
};

/* NULL without memory. */
struct compressed *compressed_open(bool big_endian);

/* Copies the next piece of the stream from the BODY of a record of that TYPE. False if damaged. */
bool compressed_feed(struct compressed *stream, uint32_t type, struct reader body);

/* Gives the next whole record, which is valid until the next call. */
enum compressed_status compressed_next(struct compressed *stream, struct span *record);

/* True if only the start of a record has come. */
bool compressed_is_midway(const struct compressed *stream);

/* STREAM may be NULL. */
void compressed_close(struct compressed *stream);

#endif
