#include "event/process/priority.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* musl's sched_setscheduler() is a stub. */
static bool set_policy(int policy, uint32_t priority)
{
	struct sched_param parameters = { .sched_priority = (int)priority };

	return !syscall(SYS_sched_setscheduler, 0, policy | SCHED_RESET_ON_FORK, &parameters);
}

bool priority_take(uint32_t priority, struct error *error)
{
	return !priority || set_policy(SCHED_FIFO, priority) ||
	       fail(error, "cannot take real-time priority %u: %s; that takes root, or `ulimit -r`",
		    priority, strerror(errno));
}

void priority_give_up(void)
{
	set_policy(SCHED_OTHER, 0);
}
