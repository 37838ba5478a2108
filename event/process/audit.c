#include "event/process/audit.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "event/process/procfs.h"
#include "event/process/snapshot.h"

enum {
	SURE_MISSES = 2
};

struct comparison {
	const struct maps *maps;
	bool is_readable;
};

static bool confirm(void *context, const struct record *record)
{
	struct comparison *comparison = context;
	const struct mapping *mapping = &record->mapping;

	comparison->is_readable = true;
	if (record->misc & MISC_MMAP_DATA)
		return true;
	for (struct map *map = maps_next(comparison->maps, mapping->start);
	     map && map->start < mapping->start + mapping->size;
	     map = maps_next(comparison->maps, map->end))
		map->misses = 0;
	return true;
}

/* Brings the `misses` of the task's maps up to date. True if it has just read some maps. */
static bool compare_maps(struct task *task, uint64_t now)
{
	struct process *process = task->process;
	struct comparison comparison = { &process->maps, false };

	if (!process->maps.root || now - process->audited < AUDIT_PAUSE)
		return false;
	process->audited = now;
	for (struct map *map = maps_next(&process->maps, 0); map;
	     map = maps_next(&process->maps, map->end))
		map->misses += map->misses < SURE_MISSES;
	snapshot_maps(process->pid, task->tid, (struct record_sink){ confirm, &comparison });
	return comparison.is_readable;
}

bool audit_has_map(struct task *task, const struct map *map, uint64_t now)
{
	char path[64];
	int fd;

	/* The quick way fails on old kernels, and for a map that was split or joined since. */
	text_format(path, sizeof(path), "/proc/%u/map_files/%llx-%llx", task->tid,
		    (unsigned long long)map->start, (unsigned long long)map->end);
	fd = file_open(path, O_PATH | O_NOFOLLOW);
	if (fd >= 0) {
		close(fd);
		return true;
	}
	if (!procfs_is_running(task->tid))
		return false;
	compare_maps(task, now);
	return !map->misses;
}

static void erase_missed(struct maps *maps, struct map_pool *pool)
{
	uint64_t from = 0;

	for (struct map *map; (map = maps_next(maps, from));) {
		from = map->end;
		if (map->misses == SURE_MISSES)
			maps_erase(maps, pool, map->start, map->end);
	}
}

void audit_tasks(struct tasks *tasks, bool keep_maps, uint64_t now)
{
	uint32_t tid = 0;

	for (struct task *task; (task = tasks_next(tasks, tid));) {
		tid = task->tid;
		if (procfs_is_running(tid)) {
			if (!keep_maps && compare_maps(task, now))
				erase_missed(&task->process->maps, &tasks->pool);
		} else if (!task->gone_by) {
			task->gone_by = now;
		} else {
			if (task->process->threads == 1)
				maps_clear(&task->process->maps, &tasks->pool);
			if (!task->exit_slot)
				tasks_update(tasks, &(struct record){ RECORD_EXIT, .tid = tid });
		}
	}
}
