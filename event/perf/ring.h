/* The buffer through which the kernel hands one CPU's records to us. */
#ifndef EVENT_PERF_RING_H
#define EVENT_PERF_RING_H

#include "base/reader.h"

struct ring {
	struct ring_control *control; /* NULL if not mapped */
	const uint8_t *data;
	uint32_t size; /* of the data, a power of two */
	uint32_t page_size;
	uint64_t head; /* how far the kernel had written when we last looked */
	uint64_t tail; /* how far we have read */
};

/* Maps the ring of the event FD, with SIZE bytes of data. False and errno on failure. */
bool ring_map(struct ring *ring, int fd, uint32_t size);
void ring_unmap(struct ring *ring);

/* Takes note of what the kernel has written since the last call. */
void ring_refresh(struct ring *ring);

/*
 * The record at POSITION, between `tail` and `head`; empty if there is none. One that wraps
 * around the end is put together in SCRATCH, which has room for RECORD_SIZE_LIMIT bytes.
 */
struct span ring_record(const struct ring *ring, uint64_t position, uint8_t *scratch);

/* Lets the kernel write over everything before `tail`. */
void ring_release(struct ring *ring);

#endif
