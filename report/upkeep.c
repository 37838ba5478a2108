#include "report/upkeep.h"

#include "base/file.h"
#include "elf/hold.h"
#include "event/process/audit.h"
#include "event/process/procfs.h"

/* A program that is run again and again within this time is not read anew for each run. */
#define CHECK_PERIOD NS_PER_SECOND

/* With copies of the stack, rounds come too often for each to ask after every recent file. */
#define DELETION_PERIOD (50 * NS_PER_MS)

/* Maps that one round searches. The files that are left over wait for the next. */
enum {
	SEARCH_LIMIT = 100000
};

/* Maps that no sample has fallen in have no object yet. */
static bool is_of(const struct map *map, const struct dso *dso)
{
	const struct dso_identity *file = &map->file->identity;

	if (map->object)
		return map->object == dso->number;
	return file->kind == DSO_FILE && dso->identity.kind == DSO_FILE && file->inode &&
	       file->inode == dso->identity.inode && file->device == dso->identity.device;
}

static bool still_maps(struct task *task, const struct map *map, const struct dso *dso,
		       uint64_t now)
{
	if (!map || task->exit_slot || !is_of(map, dso))
		return false;
	return dso->identity.kind == DSO_JIT ? procfs_is_running(task->tid)
					     : audit_has_map(task, map, now);
}

/* Asks the task that had it last time, and only then all others. */
static bool is_mapped(struct tasks *tasks, struct dso *dso, uint64_t now, uint32_t *steps)
{
	struct task *task = tasks_next(tasks, dso->mapper - 1);
	const struct process *searched = NULL;

	if (task &&
	    still_maps(task, maps_find(&task->process->maps, dso->mapper_address), dso, now))
		return true;
	for (task = tasks_next(tasks, 0); task; task = tasks_next(tasks, task->tid)) {
		if (task->exit_slot || task->process == searched)
			continue;
		searched = task->process;
		for (const struct map *map = maps_next(&searched->maps, 0); map;
		     map = maps_next(&searched->maps, map->end), ++*steps)
			if (still_maps(task, map, dso, now)) {
				dso->mapper = task->tid;
				dso->mapper_address = map->start;
				return true;
			}
	}
	return false;
}

/* Such a file takes up room only because of us, so it cannot wait. */
static bool is_deleted(const struct dso *dso)
{
	struct stat status;

	return dso->held.data &&
	       (!file_status(dso->path, &status) || file_change_time(&status) != dso->modified);
}

static bool is_to_leave(struct session *session, struct dso *dso, uint64_t now, uint32_t *steps)
{
	if (dso->identity.kind != DSO_FILE && dso->identity.kind != DSO_JIT)
		return false;
	if (dso->use == USE_FRESH) {
		dso->use = USE_QUIET;
		dso->is_recent = true;
		dso->check_due = now + CHECK_PERIOD;
		return false;
	}
	if (dso->use != USE_QUIET || *steps > SEARCH_LIMIT)
		return false;
	if (now >= dso->check_due) {
		dso->is_recent = false;
		dso->check_due = now + CHECK_PERIOD;
	} else if (!dso->is_recent || now < session->deletions_due || !is_deleted(dso)) {
		return false;
	}
	return !is_mapped(&session->tasks, dso, now, steps);
}

/* What an audit leaves is really there, so the next waits until there is twice as much. */
static void keep_maps_to_budget(struct session *session, uint64_t now)
{
	struct tasks *tasks = &session->tasks;
	size_t allowed = MAX(session->maps_limit, 2 * session->maps_left);

	if (session->audit_began ? now - session->audit_began < AUDIT_PAUSE
				 : map_pool_size(&tasks->pool) <= allowed)
		return;
	audit_tasks(tasks, session->recording->polled, now);
	session->audit_began = session->audit_began ? 0 : now;
	session->maps_left = map_pool_size(&tasks->pool);
}

bool upkeep_round(struct session *session)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint32_t steps = 0;
	bool any = false;

	if (!session->recording->live)
		return false;
	keep_maps_to_budget(session, now);
	for (uint32_t i = 0; session->keep_files && i < session->dsos.all.count; i++) {
		struct dso *dso = dsos_at(&session->dsos, i);

		if (is_to_leave(session, dso, now, &steps)) {
			dso->use = USE_LEAVING;
			any = true;
		}
	}
	if (now >= session->deletions_due)
		session->deletions_due = now + DELETION_PERIOD;
	return any;
}

void upkeep_let_go(struct session *session)
{
	for (uint32_t i = 0; i < session->dsos.all.count; i++) {
		struct dso *dso = dsos_at(&session->dsos, i);

		if (dso->use != USE_LEAVING)
			continue;
		unwinder_forget(&session->unwinder, i);
		dsos_release(&session->dsos, dso);
		dso->use = USE_OVER;
	}
}
