/*
 * Reading a thread's state costs far more than reading its process's CPU clock. So only busy
 * threads are read at each tick, and the others when that clock shows time which those do not
 * explain.
 */
#include "event/poll/visit.h"

#include <string.h>
#include <unistd.h>

#include "event/poll/absence.h"
#include "event/poll/caution.h"
#include "event/poll/census.h"
#include "event/poll/memory.h"
#include "event/poll/meter.h"

enum {
	FEW = 4, /* threads or processes, which are simply all looked at */
	BUSY_FACTOR = 200, /* a thread is busy while it uses one part in this of a CPU */
	LONGEST_BUSY_US = 2000000,
	STEADY_LOOKS = 16,
	SLEEPERS_A_TICK = 4,
	OPEN_LIMIT = 256 /* descriptors are kept only below this number */
};

static bool is_busy(const struct poller *poller, const struct polled_thread *thread)
{
	return thread->busy_until > poller->now || poller->thread_count <= FEW;
}

static bool read_stat(const struct poller *poller, const struct polled_process *process,
		      struct polled_thread *thread, struct task_stat *stat)
{
	bool ok;

	if (thread->stat_fd < 0)
		thread->stat_fd = task_stat_open(process->pid, thread->tid);
	if (thread->stat_fd < 0)
		return false;
	ok = task_stat_read(thread->stat_fd, stat);
	if (!is_busy(poller, thread) || thread->stat_fd >= OPEN_LIMIT) {
		close(thread->stat_fd);
		thread->stat_fd = -1;
	}
	return ok && (!thread->stat.state || stat->started == thread->stat.started);
}

/* New code takes a page fault, though perhaps in another thread. */
static void note_changes(struct poller *poller, struct polled_process *process,
			 struct polled_thread *thread, const struct task_stat *stat)
{
	process->parent = stat->parent;
	process->maps_in_doubt |= stat->faults != thread->stat.faults || stat->threads > 1;
	thread->is_named &= !strcmp(stat->comm, thread->stat.comm);
	if (!stat->mapped_bytes || stat->image == process->image)
		return;
	if (process->image)
		memory_renew(poller, process, stat->comm);
	process->image = stat->image;
}

static void note_use(const struct poller *poller, struct polled_process *process,
		     struct polled_thread *thread, uint64_t used)
{
	if (thread->stat.state == 'R')
		used = MAX(used, poller->interval / BUSY_FACTOR * 4);
	thread->busy_until = MIN(MAX(thread->busy_until, poller->now) + used * BUSY_FACTOR,
				 poller->now + LONGEST_BUSY_US);
	process->busy_until = MAX(process->busy_until, thread->busy_until);
}

/* False if the thread is gone. */
static bool look(struct poller *poller, struct polled_process *process,
		 struct polled_thread *thread)
{
	uint64_t ready = thread->stat.state == 'R' ? poller->now - thread->looked_at : 0, used;
	struct task_stat stat;

	if (!read_stat(poller, process, thread, &stat))
		return false;
	note_changes(poller, process, thread, &stat);
	used = meter_thread(poller, process, thread, &stat);
	thread->stat = stat;
	thread->looked_at = poller->now;
	thread->streak = stat.state == 'R' ? MIN(thread->streak + 1, STEADY_LOOKS) : 0;
	if (!process->is_measured)
		return true;
	note_use(poller, process, thread, used);
	if (!poller->is_counting)
		return true;
	if (used)
		caution_note_rank(poller, process, thread);
	if (poller->base.recording->off_cpu && process->pid != poller->own_pid)
		absence_note(poller, process, thread, ready, used);
	if (stat.state != 'R' || !scope_measures_cpu(poller->base.scope, stat.cpu))
		return true;
	/* Until a tick has shown where a thread spends its time, it is not stopped. */
	if (!stat.user && !stat.system)
		meter_settle_thread(poller, process, thread);
	/* R also means waiting for a CPU, so a thread that stays in it counts by what it got. */
	thread->worth = (uint32_t)(ready ? MIN(used, 4ULL * poller->interval) : poller->interval);
	return true;
}

static void tell_of_exit(struct poller *poller, struct polled_process *process,
			 struct polled_thread *thread)
{
	absence_end(poller, process, thread);
	if (thread->is_named)
		tell(poller, tell_name(poller, process, thread),
		     (struct record){ RECORD_EXIT,
				      .parent = { process->parent, process->parent } });
}

/* Sleepers take turns, as a brief run from one wait to another leaves no other sign. */
static bool is_due(const struct poller *poller, const struct polled_process *process,
		   uint32_t index)
{
	const struct polled_thread *thread = process_thread(process, index);

	if (is_busy(poller, thread) || !poller->base.recording->off_cpu)
		return is_busy(poller, thread);
	return (!thread->is_waiting && thread->stat.mapped_bytes) ||
	       (thread->described_at != process->clock &&
		index - process->next_sleeper < SLEEPERS_A_TICK);
}

/* Gives how many were due. The first thread shows the process, so it stays until that is gone. */
static uint32_t look_at_threads(struct poller *poller, struct polled_process *process,
				uint32_t always)
{
	uint32_t due = 0;

	for (uint32_t i = process->threads.count; i--;) {
		struct polled_thread *thread = process_thread(process, i);

		if (thread->looked_at == poller->now ||
		    (i >= always && !is_due(poller, process, i)))
			continue;
		due++;
		if (glimpses_awaited(process->pid, thread->tid) || look(poller, process, thread) ||
		    process->threads.count == 1)
			continue;
		meter_settle_thread(poller, process, thread);
		tell_of_exit(poller, process, thread);
		census_remove_thread(poller, process, i);
	}
	return due;
}

static bool has_new_threads(const struct poller *poller, const struct polled_process *process)
{
	for (uint32_t i = 0; i < process->threads.count; i++)
		if (process_thread(process, i)->looked_at == poller->now)
			return process_thread(process, i)->stat.threads > process->threads.count;
	return false;
}

/* From a random one on, in case there is no room to wait for them all. */
static void stop_running_threads(struct poller *poller, struct polled_process *process)
{
	uint32_t count = process->threads.count;

	for (uint32_t i = poller_random(poller, count), left = count; left--; i++) {
		struct polled_thread *thread = process_thread(process, i < count ? i : i - count);

		if (thread->worth && !poller->has_ended)
			caution_try_stop(poller, process, thread, thread->worth);
		thread->worth = 0;
	}
}

/* False if the process is gone. */
static bool visit(struct poller *poller, struct polled_process *process, enum reach reach)
{
	uint64_t before = process->clock;
	uint32_t due;
	bool sweeps;

	if (!meter_read_process(poller, process))
		return false;
	due = look_at_threads(poller, process,
			      process->clock != before && (reach || process->threads.count == 1));
	sweeps = (reach == REACH_THREADS && (!poller->is_counting || process->unexplained)) ||
		 !poller->base.scope->inherit ||
		 process->unexplained - process->unexplained_at_sweep >
			 (int64_t)MAX(due, 1) * ROUNDING_US;
	if (sweeps || has_new_threads(poller, process)) {
		census_find_threads(poller, process);
		look_at_threads(poller, process, sweeps ? UINT32_MAX : 0);
	}
	if (sweeps)
		meter_after_sweep(poller, process);
	process->unexplained_at_sweep = MIN(process->unexplained_at_sweep, process->unexplained);
	process->next_sleeper += SLEEPERS_A_TICK;
	if (process->next_sleeper >= process->threads.count)
		process->next_sleeper = 0;
	stop_running_threads(poller, process);
	return true;
}

/* Children go first, as a parent that has ended may have taken on their time unseen. */
static void remove_ended(struct poller *poller)
{
	for (uint32_t i = poller->processes.count; i--;) {
		struct polled_process *process = poller_process(poller, i);

		if (!process->has_ended &&
		    (poller->base.scope->whole_cpus || meter_process_exists(process)))
			continue;
		meter_settle_process(poller, process, true);
		for (uint32_t j = process->threads.count; j--;)
			tell_of_exit(poller, process, process_thread(process, j));
		census_remove_process(poller, i);
	}
}

void visit_all(struct poller *poller, enum reach reach)
{
	bool any_ended = false;

	census_find_processes(poller);
	for (uint32_t i = 0; i < poller->processes.count; i++) {
		struct polled_process *process = poller_process(poller, i);

		if (reach || process->busy_until > poller->now || poller->processes.count <= FEW)
			any_ended |= process->has_ended = !visit(poller, process, reach);
	}
	if (any_ended)
		remove_ended(poller);
	for (uint32_t i = 0; reach && i < poller->processes.count; i++)
		meter_write_off(poller, poller_process(poller, i));
}

static void take_glimpse(void *context, const struct glimpse *glimpse)
{
	struct poller *poller = context;
	struct polled_process *process = census_process(poller, glimpse->tracee.pid);
	struct polled_thread *thread = process ? census_thread(process, glimpse->tracee.tid) : NULL;
	const struct stop *stop = &glimpse->stop;
	bool in_kernel = stop->entry.kind != ENTRY_INTERRUPT;

	if (!thread || !stop->registers.layout)
		return;
	if (entry_was_cut_short(&stop->entry, &stop->registers) && thread->cuts < UINT8_MAX)
		thread->cuts++;
	/* The memory that we had open ended with an exec. */
	if (!glimpse->stack.size) {
		memory_close(process);
		return;
	}
	if (!memory_explain(poller, process, thread->tid,
			    registers_get(&stop->registers, stop->registers.layout->pc)))
		return;
	/* Its time stays in the ledger, for a sample that has its whole stack. */
	if (glimpse->is_off_map &&
	    memory_learn_stack(poller, process, thread->tid,
			       registers_get(&stop->registers, stop->registers.layout->sp)))
		return;
	tell_glimpse(poller, tell_name(poller, process, thread), glimpse,
		     in_kernel ? DOING_KERNEL : DOING_USER,
		     ledger_pay_sample(in_kernel ? &thread->system : &thread->user, glimpse->worth,
				       thread->streak == STEADY_LOOKS));
	absence_tell_preempted(poller, process, thread, glimpse);
}

void visit_collect(struct poller *poller)
{
	glimpses_collect(take_glimpse, poller);
}

void visit_finish(struct poller *poller)
{
	for (uint32_t i = 0; i < poller->processes.count; i++)
		meter_settle_process(poller, poller_process(poller, i), false);
}
