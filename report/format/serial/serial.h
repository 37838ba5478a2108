/* A file as a frame of printable lines that survives a noisy console. docs/serial.md defines it. */
#ifndef REPORT_FORMAT_SERIAL_SERIAL_H
#define REPORT_FORMAT_SERIAL_SERIAL_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/out.h"
#include "report/format/serial/parity.h"

#define SERIAL_MARK "P1:"
#define SERIAL_TITLE "prof frame "
#define SERIAL_END "prof frame ends"
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* A line's bytes: the frame's ID, its number, the count of data lines, a block and a checksum. */
enum {
	SERIAL_HEADER = 3 + 2 + 2,
	SERIAL_CHECKED = SERIAL_HEADER + BLOCK_SIZE,
	SERIAL_BYTES = SERIAL_CHECKED + 3,
	SERIAL_DIGITS = SERIAL_BYTES / 3 * 4,
	SERIAL_PREFIX = 8, /* the file's size and checksum, which come before it in the blocks */
	SERIAL_DATA_LIMIT = 61000 /* lines */
};

static inline uint32_t serial_parity_lines(uint32_t data_lines)
{
	return data_lines / 16 + 3;
}

/* The largest file whose frame takes at most BYTES on a terminal; 0 stands for any number. */
uint64_t serial_capacity(uint64_t bytes);

/* Writes one to three BYTES as four DIGITS of base64, and returns those. */
const char *base64_group(struct span bytes, char digits[4]);

/* FILE must be within the capacity. False without memory. */
bool serial_write(struct out *out, struct span file);

struct serial_frame {
	uint32_t id, data_lines;
	uint32_t lines; /* good ones so far, with any repeats */
};

/* Finds frames in a terminal's log. A zeroed struct is ready. */
struct serial_reader {
	struct array frames; /* of struct serial_frame, in order of appearance */
	struct array lines;
	char text[512]; /* the end of the line being read, without control codes */
	uint32_t length;
	char head[SERIAL_DIGITS]; /* the start of a frame's line that a message broke into */
	uint32_t head_length, head_age;
	uint8_t escape;
	bool waiting; /* for the rest of `head` */
	bool newer; /* there is a frame of a later version */
	bool failed; /* memory ran out */
};

/* True if TEXT, which starts with a bracket, goes on as "[   12.345678]" does. */
bool is_kernel_stamp(const char *text);

/* False if C is part of a terminal's escape sequence. *STATE starts as 0. */
bool escape_passes(uint8_t *state, uint8_t c);

void serial_feed(struct serial_reader *reader, struct span bytes);

/* Puts the file of frame NUMBER together; 1 is the first, and 0 the last. NAME is for messages. */
bool serial_extract(const struct serial_reader *reader, uint64_t number, const char *name,
		    struct bytes *file, struct error *error);

void serial_reader_free(struct serial_reader *reader);

#endif
