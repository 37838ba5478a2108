#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "report/format/serial/serial.h"

enum {
	LINE_COST = sizeof(SERIAL_MARK) - 1 + SERIAL_DIGITS + 2, /* a terminal adds a CR */
	TEXT_COST = 128
};

uint64_t serial_capacity(uint64_t bytes)
{
	uint64_t lines = bytes ? (bytes - MIN(bytes, TEXT_COST)) / LINE_COST : UINT32_MAX;
	uint32_t data_lines = (uint32_t)MIN(lines, SERIAL_DATA_LIMIT);

	while (data_lines > 1 && data_lines + serial_parity_lines(data_lines) > lines)
		data_lines--;
	return MAX(data_lines, 1) * BLOCK_SIZE - SERIAL_PREFIX;
}

const char *base64_group(struct span bytes, char digits[4])
{
	uint32_t group = 0;

	for (size_t i = 0; i < 3; i++)
		group = group << 8 | (i < bytes.size ? bytes.data[i] : 0);
	for (size_t i = 0; i < 4; i++)
		digits[i] =
			(char)(i <= bytes.size ? BASE64_DIGITS[group >> (18 - 6 * i) & 63] : '=');
	return digits;
}

static void store(uint8_t *bytes, uint32_t value, uint32_t size)
{
	while (size--) {
		bytes[size] = (uint8_t)value;
		value >>= 8;
	}
}

static void write_line(struct out *out, const struct serial_frame *frame, uint32_t number,
		       struct block block)
{
	uint8_t bytes[SERIAL_BYTES];
	char digits[4];

	store(bytes, frame->id, 3);
	store(bytes + 3, number, 2);
	store(bytes + 5, frame->data_lines, 2);
	memcpy(bytes + SERIAL_HEADER, &block, BLOCK_SIZE);
	store(bytes + SERIAL_CHECKED, (uint32_t)crc32(0, bytes, SERIAL_CHECKED), 3);
	out_string(out, SERIAL_MARK);
	for (size_t i = 0; i < sizeof(bytes); i += 3)
		out_bytes(out, base64_group((struct span){ bytes + i, 3 }, digits), sizeof(digits));
	out_char(out, '\n');
}

bool serial_write(struct out *out, struct span file)
{
	uint32_t crc = (uint32_t)crc32(0, file.data, (uInt)file.size);
	uint32_t count = (uint32_t)((SERIAL_PREFIX + file.size + BLOCK_SIZE - 1) / BLOCK_SIZE);
	uint32_t total = count + serial_parity_lines(count);
	struct serial_frame frame = { crc & 0xffffff, count, total };
	struct block *blocks = calloc(count, sizeof(*blocks));
	struct galois *field = galois_new();
	bool ok = blocks && field;

	if (ok) {
		store((uint8_t *)blocks, (uint32_t)file.size, 4);
		store((uint8_t *)blocks + 4, crc, 4);
		memcpy((uint8_t *)blocks + SERIAL_PREFIX, file.data, file.size);
		out_printf(out, "\n" SERIAL_TITLE "v1 %06x %u; to read it: prof report -i LOG\n",
			   frame.id, count);
		for (uint32_t i = 0; i < total && !out->error; i++)
			write_line(out, &frame, i,
				   i < count ? blocks[i] : parity_block(field, blocks, count, i));
		out_string(out, SERIAL_END "\n");
	}
	free(blocks);
	free(field);
	return ok;
}
