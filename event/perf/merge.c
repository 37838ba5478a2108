/*
 * The rings are merged in place. A record is in its ring before anything that it causes can
 * happen, so: look at the rings, note the latest time T in them, and look again. The second look
 * shows every fork and mapping that a record up to T depends on. Later records wait a round.
 */
#include "event/perf/merge.h"

enum {
	LARGE_RECORD = 512 /* a mapping, or a sample without its copy of the stack */
};

static uint64_t latest_time(const struct merge *merge)
{
	const struct cpu_events *events = merge->events;
	uint64_t latest = 0;

	for (uint32_t i = 0; i < events->channels.count; i++) {
		struct ring *ring = &channel_at(events, i)->ring;
		uint64_t position = ring->tail, last = position, time;

		ring_refresh(ring);
		for (size_t size; (size = ring_record(ring, position, merge->scratch).size);) {
			last = position;
			position += size;
		}
		time = record_time(events->recording, ring_record(ring, last, merge->scratch));
		latest = MAX(latest, time);
	}
	return MIN(latest, UINT64_MAX - 1);
}

static void peek_time(const struct merge *merge, struct channel *channel)
{
	struct span bytes = ring_record(&channel->ring, channel->ring.tail, merge->scratch);

	if (!bytes.size)
		channel->ring.tail = channel->ring.head;
	channel->next_time = bytes.size ? record_time(merge->events->recording, bytes) : UINT64_MAX;
}

/* True if the kernel may have had to drop a record when the ring held what VIEW shows. */
static bool is_full(const struct merge *merge, const struct channel *channel,
		    const struct ring *view)
{
	uint32_t unread = (uint32_t)(view->head - view->tail);

	return unread &&
	       unread + LARGE_RECORD + (channel->tracks ? 0 : merge->copy_size) > view->size;
}

/*
 * We can be kept from the CPU in the middle of a round. The rest of the round then makes room,
 * which would hide that the ring has overflowed meanwhile.
 */
static void release(const struct merge *merge, struct channel *channel, size_t size)
{
	struct ring before = channel->ring;

	channel->ring.tail += size;
	ring_release(&channel->ring);
	ring_refresh(&before);
	if (channel->refilled_at <= channel->ring.head && is_full(merge, channel, &before))
		channel->refilled_at = before.head;
}

static void deliver_next(struct merge *merge, struct channel *channel)
{
	struct span bytes = ring_record(&channel->ring, channel->ring.tail, merge->scratch);
	struct record record;

	/* Older records from other rings may have vouched for a process that then came here. */
	if (channel->follows_gap)
		recheck_doubt_all(merge->recheck);
	channel->follows_gap = false;
	merge->from = channel;
	if (record_decode(merge->events->recording, bytes, &record))
		merge->sink.take(merge->sink.context, &record);
	release(merge, channel, bytes.size);
	/* A loss is reported only when it is over, and meanwhile samples go on. */
	if (channel->tracks && channel->ring.tail == channel->filled_at)
		recheck_doubt_all(merge->recheck);
	peek_time(merge, channel);
}

void merge_begin(struct merge *merge, bool everything)
{
	const struct cpu_events *events = merge->events;

	merge->round++;
	merge->copy_size = recording_event(events->recording, 0)->attr.user_stack_size;
	merge->until = everything ? UINT64_MAX - 1 : latest_time(merge);
	merge->samples_full = merge->tracking_full = false;
	for (uint32_t i = 0; i < events->channels.count; i++) {
		struct channel *channel = channel_at(events, i);
		struct ring *ring = &channel->ring;
		bool refilled = channel->refilled_at > ring->tail;

		ring_refresh(ring);
		channel->crowded |= refilled || ring->head - ring->tail > ring->size / 2;
		if (refilled || is_full(merge, channel, ring)) {
			channel->filled_at = refilled ? channel->refilled_at : ring->head;
			*(channel->tracks ? &merge->tracking_full : &merge->samples_full) = true;
		}
		peek_time(merge, channel);
	}
}

void merge_drain(struct merge *merge)
{
	struct channel *channels = merge->events->channels.items;

	for (;;) {
		struct channel *first = channels;

		for (uint32_t i = 1; i < merge->events->channels.count; i++)
			if (channels[i].next_time < first->next_time)
				first = &channels[i];
		if (first->next_time > merge->until)
			break;
		deliver_next(merge, first);
	}
}

bool merge_is_up_to_date(const struct merge *merge)
{
	for (uint32_t i = 0; i < merge->events->channels.count; i += 2) {
		struct ring now = channel_at(merge->events, i)->ring; /* the round keeps its end */

		ring_refresh(&now);
		if (now.head != now.tail)
			return false;
	}
	return !merge->tracking_full;
}
