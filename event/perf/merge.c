/*
 * The rings are merged in place. A record is in its ring before anything that it causes can
 * happen, so: look at the rings, note the latest time T in them, and look again. The second look
 * shows every fork and mapping that a record up to T depends on. Later records wait a round.
 */
#include "event/perf/merge.h"

enum {
	FULL_RING_ROOM = 512 /* with less left, the record of a mapping may not have fitted */
};

struct renaming {
	uint32_t tid, by_exec;
	uint64_t time; /* of the latest */
};

static uint64_t latest_time(const struct merge *merge)
{
	const struct cpu_events *events = merge->events;
	struct cpu_slot *cpus = events->cpus.items;
	uint64_t latest = 0;

	for (uint32_t i = 0; i < events->cpus.count; i++) {
		struct ring *ring = &cpus[i].ring;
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

static void peek_time(const struct merge *merge, struct cpu_slot *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, merge->scratch);

	if (!bytes.size)
		cpu->ring.tail = cpu->ring.head;
	cpu->next_time = bytes.size ? record_time(merge->events->recording, bytes) : UINT64_MAX;
}

static void deliver_next(const struct merge *merge, struct cpu_slot *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, merge->scratch);
	struct record record;

	/* Older records from other rings may have vouched for a process that then came here. */
	if (cpu->follows_gap)
		recheck_doubt_all(merge->recheck);
	cpu->follows_gap = false;
	if (record_decode(merge->events->recording, bytes, &record))
		merge->sink.take(merge->sink.context, &record);
	cpu->ring.tail += bytes.size;
	/* A loss is reported only when it is over, and meanwhile a task can run on another CPU. */
	if (cpu->ring.tail == cpu->filled_at)
		recheck_doubt_all(merge->recheck);
	ring_release(&cpu->ring);
	peek_time(merge, cpu);
}

static void look_ahead(struct merge *merge, struct ring *ring)
{
	struct ring now = *ring; /* so that the round keeps its end */
	uint8_t *scratch = merge->scratch + RECORD_SIZE_LIMIT;

	ring_refresh(&now);
	ring->ahead = MAX(ring->ahead, ring->tail);
	for (struct span bytes; (bytes = ring_record(&now, ring->ahead, scratch)).size;) {
		struct renaming *renaming;
		struct record record;

		ring->ahead += bytes.size;
		if (!record_decode(merge->events->recording, bytes, &record) ||
		    record.type != RECORD_COMM)
			continue;
		renaming = table_get(&merge->renamings,
				     (uint32_t[]){ record.tid, !!(record.misc & MISC_COMM_EXEC) });
		if (renaming)
			renaming->time = MAX(renaming->time, record.time);
	}
}

bool merge_renames_later(struct merge *merge, const struct record *record, bool by_exec)
{
	struct cpu_slot *cpus = merge->events->cpus.items;
	const struct renaming *renaming;

	for (uint32_t i = 0; i < merge->events->cpus.count; i++)
		look_ahead(merge, &cpus[i].ring);
	renaming = table_get(&merge->renamings, (uint32_t[]){ record->tid, by_exec });
	return !renaming || renaming->time > record->time;
}

void merge_rings(struct merge *merge, bool everything)
{
	uint64_t until = everything ? UINT64_MAX - 1 : latest_time(merge);
	struct cpu_slot *cpus = merge->events->cpus.items;
	uint32_t count = merge->events->cpus.count;

	merge->renamings = TABLE_OF(struct renaming, time);
	for (uint32_t i = 0; i < count; i++) {
		struct ring *ring = &cpus[i].ring;
		uint32_t unread;

		ring_refresh(ring);
		ring->ahead = 0;
		unread = (uint32_t)(ring->head - ring->tail);
		cpus[i].crowded |= unread > ring->size / 2;
		if (unread + FULL_RING_ROOM > ring->size)
			cpus[i].filled_at = ring->head;
		peek_time(merge, &cpus[i]);
	}
	for (;;) {
		struct cpu_slot *first = cpus;

		for (uint32_t i = 1; i < count; i++)
			if (cpus[i].next_time < first->next_time)
				first = &cpus[i];
		if (first->next_time > until)
			break;
		deliver_next(merge, first);
	}
	table_free(&merge->renamings);
}
