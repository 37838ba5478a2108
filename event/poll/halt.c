#include "event/poll/halt.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "event/process/signals.h"
#include "event/process/task_stat.h"

#define PATIENCE NS_PER_SECOND
#define GLANCE (20 * NS_PER_MS)

enum {
	LATE_LIMIT = 32
};

/* Threads that were asked to stop and have not. A tid of 0 is a free place. */
static struct tracee late[LATE_LIMIT];

static void release_late(void)
{
	for (struct tracee *tracee = late; tracee < late + LATE_LIMIT; tracee++) {
		struct stop stop;
		enum tracee_state state = tracee->tid ? tracee_look(tracee, &stop) : TRACEE_GONE;

		if (state == TRACEE_GONE ||
		    (state == TRACEE_STOPPED && tracee_release(tracee, &stop)))
			tracee->tid = 0;
	}
}

static bool is_stuck(const struct tracee *tracee, uint64_t waited)
{
	struct task_stat stat;

	return waited > PATIENCE ||
	       (waited > GLANCE && task_stat_get(tracee->pid, tracee->tid, &stat) &&
		(stat.state == 'D' || stat.state == 'Z'));
}

enum tracee_state halt_await(struct tracee *tracee, struct stop *stop, uint64_t began)
{
	enum tracee_state state;

	while ((state = tracee_look(tracee, stop)) == TRACEE_RUNS &&
	       !is_stuck(tracee, clock_ns(CLOCK_MONOTONIC) - began))
		signals_wait(NULL, 0, GLANCE);
	return state;
}

const char *halt_explain(uint32_t tid, int cause)
{
	if (cause == ETIMEDOUT)
		return "it did not stop in time";
	if (cause == ESRCH || cause == ENOENT)
		return "it has exited";
	if (cause == EIO || cause == ENOSYS)
		return "stopping it needs ptrace of Linux 3.4";
	if (cause != EPERM && cause != EACCES)
		return strerror(cause);
	return procfs_status(tid, "TracerPid:")
		       ? "it is already traced; detach the debugger"
		       : "we may not trace it; that takes root, and CAP_SYS_PTRACE in a container";
}

/* NULL if there is none. */
static struct tracee *free_place(void)
{
	for (struct tracee *place = late; place < late + LATE_LIMIT; place++)
		if (!place->tid)
			return place;
	return NULL;
}

/* halt_begin() has seen to it that there is a place. */
static void release_later(const struct tracee *tracee)
{
	struct tracee *place = free_place();
	sigset_t usual;

	signals_block(&usual);
	if (place) {
		*place = *tracee;
		place->memory = -1;
	}
	signals_on_child(release_late);
	release_late();
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

int halt_begin(struct tracee *tracee, struct stop *stop)
{
	enum tracee_state state;
	int cause;

	if (!free_place())
		return ETIMEDOUT;
	cause = tracee_seize(tracee, 0);
	if (cause)
		return cause;
	tracee_interrupt(tracee);
	state = halt_await(tracee, stop, clock_ns(CLOCK_MONOTONIC));
	if (state != TRACEE_RUNS)
		return state == TRACEE_GONE ? ESRCH : 0;
	release_later(tracee);
	return ETIMEDOUT;
}

void halt_end(const struct tracee *tracee, const struct stop *stop)
{
	if (!tracee_release(tracee, stop))
		release_later(tracee);
}

void halt_forbid_suspension(bool forbid)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGTTIN);
	sigaddset(&signals, SIGTTOU);
	sigprocmask(forbid ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}
