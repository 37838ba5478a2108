#include "event/poll/caution.h"

#include <errno.h>

#include "event/poll/glimpses.h"
#include "event/poll/halt.h"
#include "event/poll/memory.h"

enum {
	WARNING_LIMIT = 8,
	REFUSAL_LIMIT = 2, /* ptrace also refuses a thread that is exiting, but only once */
	RETRY_US = 1000000,
	TICKS_AFTER_CUT =
		16, /* that must show where a thread spends its time before the next stop */
	CUT_LIMIT = 4
};

static bool outranks_us(const struct poller *poller, const struct polled_thread *thread)
{
	return thread->stat.rank && thread->stat.rank >= poller->own_rank;
}

/* Nothing shows whether a thread is inside a transfer, but its recent past gives the odds. */
uint32_t caution_chance(const struct poller *poller, const struct polled_process *process,
			const struct polled_thread *thread)
{
	uint32_t user = thread->recent_user, all = user + thread->recent_system;

	if (!poller->may_stop || process->pid == poller->own_pid ||
	    poller->now < process->retry_at || thread->stat.is_kernel_thread ||
	    outranks_us(poller, thread) || 10 * user < all || !all)
		return 0;
	if (thread->cuts && all < TICKS_AFTER_CUT)
		return 0;
	if (2 * user < all)
		return thread->cuts ? 0 : CERTAIN / 2 * user / all;
	return CERTAIN >> MIN(thread->cuts, CUT_LIMIT);
}

static void warn_of(struct poller *poller, struct polled_process *process,
		    const struct polled_thread *thread, const char *why)
{
	if (process->is_warned_of || poller->warnings > WARNING_LIMIT)
		return;
	process->is_warned_of = true;
	if (poller->warnings++ == WARNING_LIMIT)
		warn("more processes cannot be stopped; their CPU time is in the rows [user code]");
	else
		warn("%s (pid %u) is counted by its CPU time alone: %s", thread->stat.comm,
		     process->pid, why);
}

static void note_refusal(struct poller *poller, struct polled_process *process,
			 struct polled_thread *thread, int cause)
{
	if (cause == EAGAIN || cause == ESRCH || cause == ENOENT)
		return;
	thread->refusals = MIN(thread->refusals + 1, REFUSAL_LIMIT);
	if (thread->refusals < REFUSAL_LIMIT || !thread->stat.mapped_bytes)
		return;
	process->retry_at = poller->now + RETRY_US;
	warn_of(poller, process, thread,
		cause == EMFILE || cause == ENFILE ? shortage_tell(SHORTAGE_DESCRIPTORS)
						   : halt_explain(thread->tid, cause));
}

void caution_note_rank(struct poller *poller, struct polled_process *process,
		       const struct polled_thread *thread)
{
	bool is_ours = process->pid == poller->own_pid ||
		       (thread->stat.parent == poller->own_pid &&
			process->pid != poller->base.scope->command_pid);

	if (poller->may_stop && outranks_us(poller, thread) && !thread->stat.is_kernel_thread &&
	    !is_ours)
		warn_of(poller, process, thread,
			"it has a real-time thread; to sample that, give a higher priority with --realtime");
}

void caution_try_stop(struct poller *poller, struct polled_process *process,
		      struct polled_thread *thread, uint32_t worth)
{
	uint32_t chance = caution_chance(poller, process, thread), half = poller->interval / 2;
	struct tracee tracee = { process->pid, thread->tid, poller->kernel,
				 .is_our_child = process->pid == poller->base.scope->command_pid };
	int cause;

	/* A thread that mostly waits for a CPU is stopped only about as often as it runs. */
	if (worth < half && thread->user.owed < poller->interval)
		chance = (uint32_t)((uint64_t)chance * worth / half);
	if (poller_random(poller, CERTAIN) >= chance)
		return;
	if (memory_prepare(poller, process, thread->tid)) {
		tracee.memory = process->memory;
		cause = glimpses_ask(&tracee, &process->extents, poller->stack_size,
				     (uint32_t)MIN((uint64_t)worth * CERTAIN / chance, INT32_MAX));
	} else {
		cause = errno;
	}
	if (cause)
		note_refusal(poller, process, thread, cause);
	else
		thread->refusals = 0;
}
