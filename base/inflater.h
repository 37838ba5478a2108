/*
 * Reads any part of a zlib or zstd stream in bounded memory. Reading on is cheap, and so is a short
 * step back. After the first long step back, checkpoints keep the later ones short. libzstd cannot
 * copy its state, so such a stream starts over, and is kept whole if that happens often.
 */
#ifndef BASE_INFLATER_H
#define BASE_INFLATER_H

#include "base/reader.h"

enum inflater_status {
	INFLATER_OK,
	INFLATER_DAMAGED,
	INFLATER_NO_MEMORY
};

/* SIZE is that of the inflated data. NULL without memory. */
struct inflater *inflater_open(struct span compressed, uint64_t size, bool is_zstd);

enum inflater_status inflater_read(struct inflater *inflater, uint64_t offset, uint8_t *into,
				   size_t size);

/* How many bytes have been inflated since the last call, those that were passed over included. */
uint64_t inflater_take_effort(struct inflater *inflater);

/* INFLATER may be NULL. */
void inflater_close(struct inflater *inflater);

#endif
