#include "event/process/priority.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl's sched_setscheduler() is a stub. */
bool priority_set(uint32_t tid, int policy, uint32_t priority)
{
	struct sched_param parameters = { .sched_priority = (int)priority };

	return !syscall(SYS_sched_setscheduler, tid, policy, &parameters);
}

int priority_policy(uint32_t tid)
{
	return (int)syscall(SYS_sched_getscheduler, tid);
}

bool priority_take(uint32_t priority, struct error *error)
{
	return !priority || priority_set(0, SCHED_FIFO | SCHED_RESET_ON_FORK, priority) ||
	       fail(error, "cannot take real-time priority %u: %s; that takes root, or `ulimit -r`",
		    priority, strerror(errno));
}

void priority_give_up(void)
{
	priority_set(0, SCHED_OTHER | SCHED_RESET_ON_FORK, 0);
}
