/* Buffered output to a descriptor. The first write error sticks, and later output is dropped. */
#ifndef BASE_OUT_H
#define BASE_OUT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

struct out {
	int fd;
	struct bytes *memory; /* takes the place of `fd` if it is not NULL */
	int error; /* errno of the failed write, or 0 */
	uint64_t total; /* bytes given so far */
	size_t used;
	char buffer[16 << 10];
};

void out_init(struct out *out, int fd);

/* Sends what follows to MEMORY, which is emptied first. */
void out_into(struct out *out, struct bytes *memory);

void out_bytes(struct out *out, const void *data, size_t size);
void out_char(struct out *out, char c);
void out_string(struct out *out, const char *text);
void out_repeat(struct out *out, char c, int64_t count);

/* For our own short text and numbers: at most 1023 bytes a call. */
void out_printf(struct out *out, const char *format, ...) PRINTF_LIKE(2);

/* VALUE in BASE 10 or 16, right-aligned in WIDTH columns. */
void out_number(struct out *out, uint64_t value, uint32_t base, int32_t width);

enum escape_style {
	ESCAPE_HEX, /* \xNN */
	ESCAPE_XML,
	ESCAPE_JSON
};

/* What would end a name, or mean something else, in the place where it is written. */
struct escaping {
	enum escape_style style;
	char special[16];
};

/* Plain text, an XML element, a JSON string and a frame of a folded stack. */
extern const struct escaping in_text, in_xml, in_json, in_folded;

/*
 * A name from the profiled system. Control characters and bytes that are not UTF-8 are written as
 * \xNN, so that the name stays text.
 */
void out_name(struct out *out, const char *name);

/* The same, with the special characters of ESCAPING written in its style. */
void out_name_in(struct out *out, const char *name, const struct escaping *escaping);

/* How many characters out_name() writes for NAME. */
size_t name_width(const char *name);

/* The length of the printable character that starts TEXT, or 0 if there is none. */
size_t printable_length(const char *text);

/* False if any write has failed. */
bool out_flush(struct out *out);

#endif
