#include "event/poll/absence.h"

#include "event/poll/memory.h"
#include "event/process/sleepers.h"

enum {
	LONGEST_UNPLACED_US = 500000
};

void absence_end(struct poller *poller, const struct polled_process *process,
		 struct polled_thread *thread)
{
	if (thread->is_waiting)
		tell(poller, tell_name(poller, process, thread),
		     (struct record){ .type = RECORD_SWITCH });
	thread->is_waiting = false;
}

void absence_tell_preempted(struct poller *poller, const struct polled_process *process,
			    struct polled_thread *thread, const struct glimpse *glimpse)
{
	uint64_t time = (uint64_t)thread->preempted - ROUNDING_US;

	if (thread->preempted <= ROUNDING_US)
		return;
	thread->preempted = ROUNDING_US;
	if (glimpse)
		tell_glimpse(poller, tell_name(poller, process, thread), glimpse, DOING_PREEMPTED,
			     time);
	else
		tell_remark(poller, tell_name(poller, process, thread), REMARK_USER,
			    DOING_PREEMPTED, time);
}

static void describe_sleep(struct poller *poller, struct polled_process *process,
			   struct polled_thread *thread)
{
	struct owner owner = tell_name(poller, process, thread);
	struct task_stat again;

	absence_end(poller, process, thread);
	thread->described_at = process->clock;
	thread->is_waiting = memory_prepare(poller, process, thread->tid) &&
			     sleeper_describe(poller->base.recording, process->pid, thread->tid,
					      &process->extents, poller->base.sink);
	if (thread->is_waiting || !task_stat_get(process->pid, thread->tid, &again) ||
	    again.state == 'R')
		return;
	thread->is_waiting = true;
	tell_remark(poller, owner, REMARK_KERNEL, DOING_SLEEP, 1);
}

void absence_note(struct poller *poller, struct polled_process *process,
		  struct polled_thread *thread, uint64_t ready, uint64_t used)
{
	thread->preempted = MAX(thread->preempted + (int64_t)(ready - used), -LONGEST_UNPLACED_US);
	if (thread->preempted > LONGEST_UNPLACED_US)
		absence_tell_preempted(poller, process, thread, NULL);
	if (thread->stat.state == 'R' || !thread->stat.mapped_bytes)
		absence_end(poller, process, thread);
	else if ((!thread->is_waiting || thread->described_at != process->clock) &&
		 !glimpses_awaited(process->pid, 0))
		describe_sleep(poller, process, thread);
}
