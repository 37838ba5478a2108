/*
 * The rings are merged in place. A record is in its ring before anything that it causes can
 * happen, so: look at the rings, note the latest time T in them, and look again. The second look
 * shows every fork and mapping that a record up to T depends on. Later records wait a round.
 */
#include "event/merge.h"

enum {
	FULL_RING_ROOM = 512 /* with less left, the record of a mapping may not have fitted */
};

static uint64_t latest_time(const struct merge *merge)
{
	const struct sampler *sampler = merge->sampler;
	struct sampler_cpu *cpus = sampler->cpus.items;
	uint64_t latest = 0;

	for (uint32_t i = 0; i < sampler->cpus.count; i++) {
		struct ring *ring = &cpus[i].ring;
		uint64_t position = ring->tail, last = position, time;

		ring_refresh(ring);
		for (size_t size; (size = ring_record(ring, position, merge->scratch).size);) {
			last = position;
			position += size;
		}
		time = record_time(sampler->recording, ring_record(ring, last, merge->scratch));
		latest = MAX(latest, time);
	}
	return MIN(latest, UINT64_MAX - 1);
}

static void peek_time(const struct merge *merge, struct sampler_cpu *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, merge->scratch);

	if (!bytes.size)
		cpu->ring.tail = cpu->ring.head;
	cpu->next_time = bytes.size ? record_time(merge->sampler->recording, bytes) : UINT64_MAX;
}

static void deliver_next(const struct merge *merge, struct sampler_cpu *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, merge->scratch);
	struct record record;

	/* Older records from other rings may have vouched for a process that then came here. */
	if (cpu->follows_gap)
		recheck_doubt_all(merge->recheck);
	cpu->follows_gap = false;
	if (record_decode(merge->sampler->recording, bytes, &record))
		merge->sink.take(merge->sink.context, &record);
	cpu->ring.tail += bytes.size;
	/* A loss is reported only when it is over, and meanwhile a task can run on another CPU. */
	if (cpu->ring.tail == cpu->filled_at)
		recheck_doubt_all(merge->recheck);
	ring_release(&cpu->ring);
	peek_time(merge, cpu);
}

void merge_rings(const struct merge *merge, bool everything)
{
	uint64_t until = everything ? UINT64_MAX - 1 : latest_time(merge);
	struct sampler_cpu *cpus = merge->sampler->cpus.items;
	uint32_t count = merge->sampler->cpus.count;

	for (uint32_t i = 0; i < count; i++) {
		struct ring *ring = &cpus[i].ring;
		uint32_t unread;

		ring_refresh(ring);
		unread = (uint32_t)(ring->head - ring->tail);
		cpus[i].crowded |= unread > ring->size / 2;
		if (unread + FULL_RING_ROOM > ring->size)
			cpus[i].filled_at = ring->head;
		peek_time(merge, &cpus[i]);
	}
	for (;;) {
		struct sampler_cpu *first = cpus;

		for (uint32_t i = 1; i < count; i++)
			if (cpus[i].next_time < first->next_time)
				first = &cpus[i];
		if (first->next_time > until)
			break;
		deliver_next(merge, first);
	}
}
