#include "event/perf/family.h"

#include <unistd.h>

#include "event/process/task_stat.h"

enum {
	TID_LIMIT = 4 << 20 /* the most that kernel.pid_max can be */
};

bool family_has(const struct family *family, uint32_t tid)
{
	const struct array *members = &family->members.array;

	return tid / 8 < members->count &&
	       (((const uint8_t *)members->items)[tid / 8] >> tid % 8 & 1);
}

/* True if that changed anything. Tasks of other namespaces have the number 0. */
static bool set_member(struct family *family, uint32_t tid, bool is_member)
{
	struct array *members = &family->members.array;

	if (!tid || tid >= TID_LIMIT || family_has(family, tid) == is_member)
		return false;
	if (tid / 8 >= members->count)
		bytes_zeros(&family->members, tid / 8 + 1 - members->count);
	if (tid / 8 >= members->count)
		return false;
	((uint8_t *)members->items)[tid / 8] ^= 1 << tid % 8;
	return true;
}

void family_found(struct family *family, const struct scope *scope)
{
	const struct scope_thread *threads = scope->threads.items;

	for (uint32_t i = 0; !scope->from_exec && i < scope->threads.count; i++)
		set_member(family, threads[i].tid, true);
}

/* A thread that execs takes its leader's number, after the leader's exit. */
void family_follow(struct family *family, const struct record *record)
{
	if (record->type == RECORD_FORK || record->type == RECORD_COMM ||
	    record->type == RECORD_EXIT)
		set_member(family, record->tid, record->type != RECORD_EXIT);
}

/* Adds the threads of a member, or of a member's child that is not older than SINCE. */
static bool adopt(struct family *family, uint32_t pid, uint64_t since)
{
	struct array tids = { 0 };
	struct task_stat stat;
	bool grew = false;

	if (family_has(family, pid) || (pid != (uint32_t)getpid() && task_stat_get(pid, 0, &stat) &&
					stat.started >= since && family_has(family, stat.parent)))
		procfs_list(pid, &tids);
	for (uint32_t i = 0; i < tids.count; i++)
		grew |= set_member(family, ((const uint32_t *)tids.items)[i], true);
	array_free(&tids);
	return grew;
}

void family_recount(struct family *family)
{
	struct task_stat own = { 0 };
	struct array pids = { 0 };

	for (uint32_t tid = 0; tid < family->members.array.count * 8; tid++)
		if (family_has(family, tid) && !procfs_is_running(tid))
			set_member(family, tid, false);
	task_stat_get((uint32_t)getpid(), 0, &own);
	procfs_list(0, &pids);
	/* Numbers wrap, so a child can be listed before its parent. */
	for (bool grew = true; grew;) {
		grew = false;
		for (uint32_t i = 0; i < pids.count; i++)
			grew |= adopt(family, ((const uint32_t *)pids.items)[i], own.started);
	}
	array_free(&pids);
}

void family_free(struct family *family)
{
	bytes_free(&family->members);
}
