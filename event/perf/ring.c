#include "event/perf/ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/abi.h"

/* The page before the data. */
struct ring_control {
	uint8_t unused[1024];
	volatile uint64_t head, tail;
};

bool ring_map(struct ring *ring, int fd, uint32_t size)
{
	uint32_t page_size = (uint32_t)getpagesize();
	uint8_t *pages = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (pages == MAP_FAILED)
		return false;
	*ring = (struct ring){
		(struct ring_control *)pages, pages + page_size, size, page_size, 0, 0
	};
	return true;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->page_size + ring->size);
	*ring = (struct ring){ 0 };
}

void ring_refresh(struct ring *ring)
{
	uint32_t unread;

	if (!ring->control)
		return;
	/* The low half alone: a 32-bit CPU reads the halves apart, and a 32-bit kernel wraps. */
	unread = (uint32_t)ring->control->head - (uint32_t)ring->tail;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	ring->head = ring->tail + MIN(unread, ring->size);
}

struct span ring_record(const struct ring *ring, uint64_t position, uint8_t *scratch)
{
	struct span all = { ring->data, ring->size };
	uint32_t start = (uint32_t)position & (ring->size - 1), size, first_part;
	struct reader in = reader_of(all, HOST_BIG_ENDIAN);

	if (position >= ring->head)
		return (struct span){ 0 };
	reader_seek(&in, start + 6);
	size = read_u16(&in);
	if (size < RECORD_HEADER_SIZE || size > ring->head - position)
		return (struct span){ 0 };
	first_part = ring->size - start;
	if (size <= first_part)
		return span_part(all, start, size);
	memcpy(scratch, ring->data + start, first_part);
	memcpy(scratch + first_part, ring->data, size - first_part);
	return (struct span){ scratch, size };
}

void ring_release(struct ring *ring)
{
	if (!ring->control)
		return;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	ring->control->tail = ring->tail;
}
