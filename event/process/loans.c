#include "event/process/loans.h"

#include <sched.h>

#include "base/text.h"
#include "event/process/priority.h"
#include "event/process/task_stat.h"

struct borrower {
	uint32_t pid;
	uint32_t ticks; /* of CPU time */
	uint32_t rank;
	int policy;
};

static bool has_not_run(const struct loans *loans, const struct borrower *thread)
{
	const struct borrower *before = loans->waiting.items;

	for (uint32_t i = 0; i < loans->waiting.count; i++)
		if (before[i].pid == thread->pid)
			return before[i].ticks == thread->ticks;
	return false;
}

/* The threads that feed a watchdog stay starved, or the board would never be reset. */
static bool may_borrow(const struct task_stat *stat, bool is_writer, uint32_t priority)
{
	return stat->state == 'R' && stat->rank < priority &&
	       (is_writer || (stat->is_kernel_thread && !starts_with(stat->comm, "watchdog")));
}

void loans_extend(struct loans *loans, uint32_t writer, uint32_t priority)
{
	struct array pids = { 0 }, waiting = { 0 };

	procfs_list(0, &pids);
	for (uint32_t i = 0; i < pids.count; i++) {
		uint32_t pid = ((const uint32_t *)pids.items)[i];
		struct borrower thread;
		struct task_stat stat;

		if (!task_stat_get(pid, pid, &stat) || !may_borrow(&stat, pid == writer, priority))
			continue;
		thread = (struct borrower){ pid, (uint32_t)(stat.user + stat.system), stat.rank,
					    priority_policy(pid) };
		/*
		 * Round robin, so that a thread that never rests cannot shut us out. A helper
		 * program that a worker starts meanwhile must not keep the priority.
		 */
		if (!loans->lent.count && !has_not_run(loans, &thread))
			array_append(&waiting, &thread, 1, sizeof(thread));
		else if (array_append(&loans->lent, &thread, 1, sizeof(thread)))
			priority_set(pid, SCHED_RR | SCHED_RESET_ON_FORK, priority);
	}
	array_free(&pids);
	array_free(&loans->waiting);
	loans->waiting = waiting;
}

void loans_recall(struct loans *loans)
{
	const struct borrower *lent = loans->lent.items;

	for (uint32_t i = 0; i < loans->lent.count; i++)
		priority_set(lent[i].pid, lent[i].policy, lent[i].rank);
	array_free(&loans->lent);
	array_free(&loans->waiting);
}
