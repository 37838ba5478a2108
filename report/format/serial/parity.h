/*
 * An erasure code over blocks of equal size: from any `data_count` of the data and parity blocks,
 * all the data comes back. It is a Cauchy Reed-Solomon code over GF(2^16).
 */
#ifndef REPORT_FORMAT_SERIAL_PARITY_H
#define REPORT_FORMAT_SERIAL_PARITY_H

#include <stdbool.h>
#include <stdint.h>

enum {
	BLOCK_SIZE = 44,
	BLOCK_LIMIT = 65535 /* data and parity together */
};

struct block {
	uint8_t bytes[BLOCK_SIZE];
};

/* Tables of logarithms, to be released with free(). NULL without memory. */
struct galois *galois_new(void);

/* Computes the parity block with number INDEX, which is `data_count` or above. */
struct block parity_block(const struct galois *field, const struct block *data, uint32_t data_count,
			  uint32_t index);

/*
 * Fills in the data blocks that are not PRESENT, using as many of the parity blocks after them,
 * which it overwrites. Enough must be present. False without memory.
 */
bool parity_restore(const struct galois *field, struct block *blocks, const bool *present,
		    uint32_t data_count);

#endif
