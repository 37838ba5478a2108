#include "event/file/order.h"

#include "base/macros.h"

static bool earlier(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->offset < b->offset;
}

bool order_settle(struct order *order)
{
	struct run *heap;
	uint32_t at = order->heap.count;

	if (order->growing.offset == order->growing.end)
		return true;
	if (!array_push(&order->heap, sizeof(*heap)))
		return false;
	heap = order->heap.items;
	for (; at && earlier(&order->growing, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = order->growing;
	order->growing = (struct run){ 0 };
	return true;
}

bool order_add(struct order *order, uint64_t time, uint64_t offset, uint64_t size)
{
	if (!order->growing.end || offset != order->growing.end || time < order->last_time) {
		if (!order_settle(order))
			return false;
		order->growing = (struct run){ time, offset, offset };
	}
	order->growing.end += size;
	order->last_time = time;
	return true;
}

struct run *order_first(struct order *order)
{
	return order->heap.count ? order->heap.items : NULL;
}

void order_advance(struct order *order)
{
	struct run *heap = order->heap.items, moved = heap[0];
	uint32_t at = 0;

	if (moved.offset >= moved.end)
		moved = heap[--order->heap.count];
	for (uint32_t child; (child = 2 * at + 1) < order->heap.count; at = child) {
		if (child + 1 < order->heap.count && earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!earlier(&heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

uint64_t order_oldest_offset(const struct order *order, uint64_t otherwise)
{
	const struct run *heap = order->heap.items;

	for (uint32_t i = 0; i < order->heap.count; i++)
		otherwise = MIN(otherwise, heap[i].offset);
	return otherwise;
}

void order_free(struct order *order)
{
	array_free(&order->heap);
}
