/*
 * A kernel message can land in the middle of a frame's line, whose rest then ends a later line.
 * So the start is kept, and tried with the end of each following line until the checksum fits.
 */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "report/format/serial/serial.h"

enum escape {
	PLAIN,
	AFTER_ESCAPE,
	IN_SEQUENCE
};

enum {
	ESCAPE = 0x1b,
	HEAD_PATIENCE = 64 /* lines */
};

struct serial_line {
	uint32_t frame, number;
	struct block block;
};

/* The frame's index. If it is not the latest, it starts anew, as when one was shown twice. */
static uint32_t note_frame(struct serial_reader *reader, struct serial_frame frame)
{
	const struct serial_frame *frames = reader->frames.items;
	uint32_t count = reader->frames.count;

	if (count && frames[count - 1].id == frame.id &&
	    frames[count - 1].data_lines == frame.data_lines)
		return count - 1;
	reader->failed |= !array_append(&reader->frames, &frame, 1, sizeof(frame));
	return count;
}

static bool take_digits(struct serial_reader *reader, const char digits[SERIAL_DIGITS])
{
	uint8_t bytes[SERIAL_BYTES];
	struct reader in = reader_of((struct span){ bytes, sizeof(bytes) }, true);
	struct serial_frame frame = { 0 };
	struct serial_line line;

	for (uint32_t i = 0, bits = 0; i < SERIAL_DIGITS; i++) {
		bits = bits << 6 | (uint32_t)(strchr(BASE64_DIGITS, digits[i]) - BASE64_DIGITS);
		if (i % 4)
			bytes[i / 4 * 3 + i % 4 - 1] = (uint8_t)(bits >> (6 - i % 4 * 2));
	}
	frame.id = (uint32_t)read_sized(&in, 3);
	line.number = read_u16(&in);
	frame.data_lines = read_u16(&in);
	memcpy(&line.block, read_span(&in, BLOCK_SIZE).data, BLOCK_SIZE);
	if (read_sized(&in, 3) != (crc32(0, bytes, SERIAL_CHECKED) & 0xffffff) ||
	    !frame.data_lines || frame.data_lines > SERIAL_DATA_LIMIT ||
	    line.number >= frame.data_lines + serial_parity_lines(frame.data_lines))
		return false;
	/* A title that the first line after it contradicts was damaged. */
	if (reader->frames.count &&
	    !((struct serial_frame *)reader->frames.items)[reader->frames.count - 1].lines)
		reader->frames.count--;
	line.frame = note_frame(reader, frame);
	reader->failed |= !array_append(&reader->lines, &line, 1, sizeof(line));
	if (!reader->failed)
		((struct serial_frame *)reader->frames.items)[line.frame].lines++;
	reader->waiting = reader->newer = false;
	return true;
}

static bool is_digit(char c)
{
	return c && strchr(BASE64_DIGITS, c);
}

/* How many digits there are in TEXT just before END. */
static uint32_t digits_before(const char *text, const char *end)
{
	const char *start = end;

	while (start > text && is_digit(start[-1]))
		start--;
	return (uint32_t)(end - start);
}

static void extend_head(struct serial_reader *reader, const char *digits, size_t count)
{
	count = MIN(count, SERIAL_DIGITS - reader->head_length);
	memcpy(reader->head + reader->head_length, digits, count);
	reader->head_length += (uint32_t)count;
	if (reader->head_length == SERIAL_DIGITS)
		take_digits(reader, reader->head);
}

bool is_kernel_stamp(const char *text)
{
	size_t length = strspn(text + 1, " 0123456789.");

	return length > 7 && text[length - 6] == '.' && text[length + 1] == ']';
}

/* A message without a timestamp may have left letters of its own on the head. */
static void try_ending(struct serial_reader *reader, const char *text, const char *end)
{
	uint32_t most = MIN(digits_before(text, end), SERIAL_DIGITS);
	char digits[SERIAL_DIGITS];

	for (uint32_t tail = SERIAL_DIGITS - reader->head_length; tail <= most; tail++) {
		memcpy(digits, reader->head, SERIAL_DIGITS - tail);
		memcpy(digits + SERIAL_DIGITS - tail, end - tail, tail);
		if (take_digits(reader, digits))
			return;
	}
	reader->waiting = ++reader->head_age < HEAD_PATIENCE;
	/* A middle piece, between two messages. */
	for (const char *stamp = text; (stamp = strchr(stamp, '[')); stamp++)
		if (is_kernel_stamp(stamp) && digits_before(text, stamp))
			extend_head(reader, stamp - digits_before(text, stamp),
				    digits_before(text, stamp));
}

/* The title makes a frame known even if all of its lines were lost. */
static void take_title(struct serial_reader *reader, const char *text)
{
	uint64_t version, id, lines;

	if (!skip_prefix(&text, SERIAL_TITLE "v") || !scan_decimal(&text, &version) ||
	    !skip_prefix(&text, " ") || !scan_hex(&text, &id) || !skip_prefix(&text, " ") ||
	    !scan_decimal(&text, &lines) || *text != ';')
		return;
	reader->newer = version > 1;
	if (version == 1 && lines && lines <= SERIAL_DATA_LIMIT)
		note_frame(reader, (struct serial_frame){ (uint32_t)id, (uint32_t)lines, 0 });
}

static void take_line(struct serial_reader *reader)
{
	char *text = reader->text, *end = text + reader->length;
	const char *mark, *title;

	while (end > text && end[-1] == ' ')
		end--;
	*end = '\0';
	reader->length = 0;
	mark = strstr(text, SERIAL_MARK);
	if (!mark && reader->waiting && *text)
		try_ending(reader, text, end);
	if ((title = strstr(text, SERIAL_TITLE)))
		take_title(reader, title);
	for (; mark; mark = strstr(mark, SERIAL_MARK)) {
		mark += strlen(SERIAL_MARK);
		reader->waiting = true;
		reader->head_length = reader->head_age = 0;
		extend_head(reader, mark, strspn(mark, BASE64_DIGITS));
	}
}

bool escape_passes(uint8_t *state, uint8_t c)
{
	if (c == '\n' || c == '\r')
		*state = PLAIN;
	if (c == ESCAPE)
		*state = AFTER_ESCAPE;
	else if (c < ' ' || *state == PLAIN)
		return true;
	else if (*state == AFTER_ESCAPE ? c == '[' || c == '(' : c < '@')
		*state = IN_SEQUENCE;
	else
		*state = PLAIN;
	return false;
}

void serial_feed(struct serial_reader *reader, struct span bytes)
{
	for (struct reader in = reader_of(bytes, false); reader_left(&in);) {
		uint8_t c = read_u8_fast(&in);

		if (c == '\n' || c == '\r' || reader->length == sizeof(reader->text) - 1)
			take_line(reader);
		if (escape_passes(&reader->escape, c) && c >= ' ')
			reader->text[reader->length++] = (char)c;
	}
}

/* Gives how many different lines of the frame there are. */
static uint32_t gather(const struct serial_reader *reader, uint32_t index, struct block *blocks,
		       bool *present)
{
	const struct serial_frame *frames = reader->frames.items;
	const struct serial_line *lines = reader->lines.items;
	uint32_t count = 0;

	for (uint32_t i = 0; i < reader->lines.count; i++) {
		const struct serial_frame *frame = &frames[lines[i].frame];

		if (frame->id != frames[index].id ||
		    frame->data_lines != frames[index].data_lines || present[lines[i].number])
			continue;
		present[lines[i].number] = true;
		blocks[lines[i].number] = lines[i].block;
		count++;
	}
	return count;
}

static bool unwrap(struct span data, const char *name, struct bytes *file, struct error *error)
{
	struct reader in = reader_of(data, true);
	uint32_t size = read_u32(&in), crc = read_u32(&in);
	struct span contents = read_span(&in, size);

	if (!contents.size || crc32(0, contents.data, size) != crc)
		return fail(error, "%s: the frame's checksum is wrong; capture again", name);
	bytes_add(file, contents.data, size);
	return !file->failed || fail_memory(error);
}

static bool assemble(const struct serial_reader *reader, uint32_t index, const char *name,
		     struct bytes *file, struct error *error)
{
	uint32_t needed = ((const struct serial_frame *)reader->frames.items)[index].data_lines;
	uint32_t total = needed + serial_parity_lines(needed), count = 0;
	struct block *blocks = calloc(total, sizeof(*blocks));
	bool *present = calloc(total, sizeof(*present));
	struct galois *field = galois_new();
	bool ok = (blocks && present && field) || fail_memory(error);

	if (ok && (count = gather(reader, index, blocks, present)) < needed)
		ok = fail(
			error,
			"%s: %u of the %u lines of frame %u are missing or damaged, and only %u can "
			"be made up for; capture again%s",
			name, total - count, total, index + 1, total - needed,
			reader->frames.count > 1 ? ", or choose another with --frame N" : "");
	ok = ok && (parity_restore(field, blocks, present, needed) || fail_memory(error)) &&
	     unwrap((struct span){ (uint8_t *)blocks, (size_t)needed * BLOCK_SIZE }, name, file,
		    error);
	free(blocks);
	free(present);
	free(field);
	return ok;
}

bool serial_extract(const struct serial_reader *reader, uint64_t number, const char *name,
		    struct bytes *file, struct error *error)
{
	uint32_t count = reader->frames.count;

	if (reader->failed)
		return fail_memory(error);
	if (reader->newer && (!number || !count))
		return fail(error, "%s: its last frame is from a newer prof; read it with that",
			    name);
	if (!count || number > count)
		return fail(error, "%s: has %u frame%s; `prof run --serial` prints one", name,
			    count, count == 1 ? "" : "s");
	return assemble(reader, number ? (uint32_t)number - 1 : count - 1, name, file, error);
}

void serial_reader_free(struct serial_reader *reader)
{
	array_free(&reader->frames);
	array_free(&reader->lines);
}
