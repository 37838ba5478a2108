#include "event/poll/memory.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "event/poll/tell.h"
#include "event/process/extents.h"
#include "event/process/snapshot.h"

enum {
	REST_FACTOR = 200, /* between two readings of maps, to the time that one takes */
	LONGEST_REST_US = 1000000
};

struct known_map {
	uint64_t start, size, offset, inode;
};

struct reading {
	struct poller *poller;
	const struct array *before;
	uint32_t next; /* of those; both lists go up by address */
	struct array now, *extents;
};

static bool take_mapping(void *context, const struct record *record)
{
	struct reading *reading = context;
	const struct known_map *before = reading->before->items;
	const struct mapping *mapping = &record->mapping;
	struct known_map map = { mapping->start, mapping->size, mapping->offset,
				 mapping->identity.inode };

	extents_add(reading->extents, mapping);
	if ((record->misc & MISC_MMAP_DATA) && !reading->poller->base.request->sampling->data_maps)
		return true;
	while (reading->next < reading->before->count && before[reading->next].start < map.start)
		reading->next++;
	if (reading->next == reading->before->count ||
	    memcmp(&before[reading->next], &map, sizeof(map)) != 0)
		tell(reading->poller, (struct owner){ record->pid, record->tid, 0 }, *record);
	return array_append(&reading->now, &map, 1, sizeof(map));
}

/* Before Linux 5.7, this could wait for an exec that waits for us to let another thread go. */
static bool may_open(const struct polled_process *process)
{
	return !glimpses_awaited(process->pid, 0);
}

static void read_maps(struct poller *poller, struct polled_process *process, uint32_t tid)
{
	struct reading reading = { poller, &process->maps, 0, { 0 }, &process->extents };
	uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID), cost;

	process->extents.count = 0;
	snapshot_maps(process->pid, tid, (struct record_sink){ take_mapping, &reading });
	cost = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began) / NS_PER_US;
	process->maps_due =
		poller->now + (process->maps.count ? MIN(cost * REST_FACTOR, LONGEST_REST_US) : 0);
	process->maps_in_doubt = false;
	array_free(&process->maps);
	process->maps = reading.now;
}

bool memory_prepare(struct poller *poller, struct polled_process *process, uint32_t tid)
{
	errno = EAGAIN;
	if (!may_open(process))
		return process->memory >= 0;
	if (process->memory < 0)
		process->memory = procfs_open(tid, "mem");
	if (process->memory < 0)
		return false;
	if (!process->maps.count || (process->maps_in_doubt && poller->now >= process->maps_due))
		read_maps(poller, process, tid);
	return true;
}

static bool is_known(const struct polled_process *process, uint64_t address)
{
	const struct known_map *map = process->maps.items;

	for (uint32_t left = process->maps.count; left--; map++)
		if (address - map->start < map->size)
			return true;
	return false;
}

bool memory_explain(struct poller *poller, struct polled_process *process, uint32_t tid,
		    uint64_t address)
{
	char byte;

	if (is_known(process, address))
		return true;
	if (!may_open(process))
		return false;
	read_maps(poller, process, tid);
	/* After an exec since the stop, these would be another program's maps. */
	return is_known(process, address) && pread(process->memory, &byte, 1, (off_t)address);
}

bool memory_learn_stack(struct poller *poller, struct polled_process *process, uint32_t tid,
			uint64_t sp)
{
	if (extents_hold(&process->extents, sp))
		return true;
	if (may_open(process))
		read_maps(poller, process, tid);
	return extents_hold(&process->extents, sp);
}

void memory_close(struct polled_process *process)
{
	if (process->memory >= 0) {
		glimpses_forget_memory(process->memory);
		close(process->memory);
	}
	process->memory = -1;
	array_free(&process->extents);
	array_free(&process->maps);
}

void memory_renew(struct poller *poller, struct polled_process *process, const char *comm)
{
	memory_close(process);
	tell(poller, (struct owner){ process->pid, process->pid, 0 },
	     (struct record){ RECORD_COMM, MISC_COMM_EXEC, .comm = comm });
	for (uint32_t i = 0; i < process->threads.count; i++)
		process_thread(process, i)->is_named = false;
}
