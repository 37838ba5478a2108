/*
 * Compares the tasks that we know with /proc. No record tells of an munmap(), and that of an exit
 * can be lost. /proc is ahead of the records, so nothing is forgotten at the first look.
 */
#ifndef EVENT_PROCESS_AUDIT_H
#define EVENT_PROCESS_AUDIT_H

#include "base/clock.h"
#include "event/tasks.h"

/* A process's maps are read at most once in this time. */
#define AUDIT_PAUSE (300 * NS_PER_MS)

/* True if TASK still has MAP, which is of a file. NOW is by the monotonic clock. */
bool audit_has_map(struct task *task, const struct map *map, uint64_t now);

/*
 * Forgets the tasks and maps that were gone at the previous call too. With KEEP_MAPS, running
 * processes keep theirs, for a source that would not tell of one that comes back.
 */
void audit_tasks(struct tasks *tasks, bool keep_maps, uint64_t now);

#endif
