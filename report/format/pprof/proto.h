/* The wire format of protocol buffers. */
#ifndef REPORT_FORMAT_PPROF_PROTO_H
#define REPORT_FORMAT_PPROF_PROTO_H

#include "base/bytes.h"

void proto_varint(struct bytes *out, uint64_t value);

/* As sint64 is stored: a number near 0, of either sign, as a small one. */
static inline uint64_t proto_zigzag(uint64_t value)
{
	return value << 1 ^ -(value >> 63);
}

static inline uint64_t proto_unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* Adds a field, unless VALUE is 0. */
void proto_number(struct bytes *out, uint32_t field, uint64_t value);

/* Adds INNER as a field, and empties it. */
void proto_nest(struct bytes *out, uint32_t field, struct bytes *inner);

struct proto_field {
	uint64_t number, value;
	struct reader contents; /* of a nested field; of a number, its own bytes */
};

/* False at the end, and at anything that is no field, which also makes IN fail. */
bool proto_next(struct reader *in, struct proto_field *field);

/* The fields of a message that hold one number each. */
struct proto_numbers {
	uint64_t low[16], ours[4]; /* `ours` from field 100 on */
};

struct proto_numbers proto_read_numbers(struct reader message);

#endif
