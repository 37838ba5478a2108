/*
 * Parity block x is the sum over the data blocks y of block[y] / (x + y). The inverse of such a
 * matrix is the same matrix with each row and column scaled, so restoring needs no elimination.
 */
#include "report/format/serial/parity.h"

#include <stdlib.h>

enum {
	ORDER = 65535,
	POLYNOMIAL = 0x1100b
};

struct galois {
	uint16_t log[ORDER + 1], power[ORDER];
};

struct galois *galois_new(void)
{
	struct galois *field = calloc(1, sizeof(*field));

	for (uint32_t i = 0, value = 1; field && i < ORDER; i++) {
		field->power[i] = (uint16_t)value;
		field->log[value] = (uint16_t)i;
		value = value << 1 ^ (value >> 15 ? POLYNOMIAL : 0);
	}
	return field;
}

/* Adds FROM, times the number whose logarithm is FACTOR, to SUM. */
static void add_scaled(const struct galois *field, struct block *sum, const struct block *from,
		       uint32_t factor)
{
	factor %= ORDER;
	for (uint32_t i = 0; i < BLOCK_SIZE; i += 2) {
		uint32_t value = from->bytes[i] | from->bytes[i + 1] << 8, log;

		if (!value)
			continue;
		log = field->log[value] + factor;
		value = field->power[log < ORDER ? log : log - ORDER];
		sum->bytes[i] ^= (uint8_t)value;
		sum->bytes[i + 1] ^= (uint8_t)(value >> 8);
	}
}

static uint32_t log_of_inverse(const struct galois *field, uint32_t value)
{
	return ORDER - field->log[value];
}

struct block parity_block(const struct galois *field, const struct block *data, uint32_t data_count,
			  uint32_t index)
{
	struct block sum = { 0 };

	for (uint32_t y = 0; y < data_count; y++)
		add_scaled(field, &sum, &data[y], log_of_inverse(field, index ^ y));
	return sum;
}

/* The logarithm of OWN[INDEX]'s scale: its sums with OTHERS over those with the rest of OWN. */
static uint32_t scale_of(const struct galois *field, const uint32_t *own, const uint32_t *others,
			 uint32_t count, uint32_t index)
{
	uint32_t log = 0;

	for (uint32_t k = 0; k < count; k++)
		log = (log + field->log[own[index] ^ others[k]] +
		       (k == index ? 0 : log_of_inverse(field, own[index] ^ own[k]))) %
		      ORDER;
	return log;
}

bool parity_restore(const struct galois *field, struct block *blocks, const bool *present,
		    uint32_t data_count)
{
	uint32_t *lost = calloc(2 * (size_t)data_count, sizeof(*lost)), *spare, count = 0;

	if (!lost)
		return false;
	spare = lost + data_count;
	for (uint32_t y = 0, x = data_count; y < data_count; y++) {
		if (present[y])
			continue;
		while (!present[x])
			x++;
		blocks[y] = (struct block){ 0 };
		lost[count] = y;
		spare[count++] = x++;
	}
	for (uint32_t j = 0; j < count; j++) {
		struct block rest = parity_block(field, blocks, data_count, spare[j]);

		add_scaled(field, &rest, &blocks[spare[j]], 0);
		blocks[spare[j]] = (struct block){ 0 };
		add_scaled(field, &blocks[spare[j]], &rest, scale_of(field, spare, lost, count, j));
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t scale = scale_of(field, lost, spare, count, i);

		for (uint32_t j = 0; j < count; j++)
			add_scaled(field, &blocks[lost[i]], &blocks[spare[j]],
				   scale + log_of_inverse(field, spare[j] ^ lost[i]));
	}
	free(lost);
	return true;
}
