#include "event/poll/meter.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "event/poll/caution.h"
#include "event/poll/census.h"
#include "event/poll/tell.h"

enum {
	RECENT_TICKS = 64,
	PATIENCE = 16, /* times the usual wait for a sample */
	LONGEST_ARREARS_US = 800000,
	SMALLEST_TOLD_US = 500,
	CLOCK_OF_RUN_TIME = 2
};

bool meter_read_process(struct poller *poller, struct polled_process *process)
{
	struct task_stat stat;
	struct timespec time;
	uint64_t clock;

	/* The kernel's number for a process's CPU clock, which some kernels are built without. */
	if (!clock_gettime((clockid_t)(~process->pid << 3 | CLOCK_OF_RUN_TIME), &time))
		clock = (uint64_t)time.tv_sec * 1000000 + (uint32_t)time.tv_nsec / 1000;
	else if (task_stat_get(process->pid, 0, &stat))
		clock = (stat.user + stat.system) * STAT_TICK_US;
	else
		return false;
	if (clock < process->clock)
		return false;
	if (poller->is_counting && poller->base.scope->inherit)
		process->unexplained += (int64_t)(clock - process->clock);
	process->clock = clock;
	return true;
}

bool meter_process_exists(const struct polled_process *process)
{
	return !kill((pid_t)process->pid, 0) || errno != ESRCH;
}

static void note_ticks(struct polled_thread *thread, uint64_t user, uint64_t system)
{
	user += thread->recent_user;
	system += thread->recent_system;
	while (user + system > RECENT_TICKS) {
		user /= 2;
		system /= 2;
	}
	thread->recent_user = (uint16_t)user;
	thread->recent_system = (uint16_t)system;
}

static void note_reaped(const struct poller *poller, struct polled_process *process,
			const struct task_stat *stat)
{
	uint64_t reaped = (stat->children_user + stat->children_system) * STAT_TICK_US;

	if (reaped <= process->reaped)
		return;
	if (poller->is_counting)
		process->reaped_unexplained += (int64_t)(reaped - process->reaped);
	process->reaped = reaped;
	process->reaped_system = stat->children_system * STAT_TICK_US;
}

/* For a process's only thread, the process's clock fills in between the ticks. */
static uint64_t time_used(const struct polled_process *process, const struct polled_thread *thread,
			  const struct task_stat *stat)
{
	uint64_t least = (stat->user + stat->system) * STAT_TICK_US, used = thread->used;

	if (stat->threads == 1)
		used = MIN(used + (uint64_t)MAX(process->unexplained, 0), least + ROUNDING_US);
	return MAX(MAX(used, least), thread->used) - thread->used;
}

uint64_t meter_thread(struct poller *poller, struct polled_process *process,
		      struct polled_thread *thread, const struct task_stat *stat)
{
	struct cpu_times *cpus = &poller->cpu_times;
	uint64_t user = stat->user - MIN(thread->stat.user, stat->user);
	uint64_t system = stat->system - MIN(thread->stat.system, stat->system);
	uint64_t time = time_used(process, thread, stat), own;

	note_ticks(thread, user, system);
	note_reaped(poller, process, stat);
	thread->used += time;
	if (!poller->is_counting && stat->threads == 1)
		thread->used = MAX(thread->used, MIN(process->clock, thread->used + ROUNDING_US));
	if (!poller->is_counting || !process->is_measured)
		return 0;
	process->unexplained -= (int64_t)time;
	if (!scope_measures_cpu(poller->base.scope, stat->cpu))
		return 0;
	system = stat->is_kernel_thread ? time : system * STAT_TICK_US;
	own = system * cpus->not_interrupts / CERTAIN;
	ledger_earn(&thread->user, (int64_t)(time - system));
	ledger_earn(&thread->system, (int64_t)own);
	cpus->in_threads += system;
	cpus->unexplained -= (int64_t)(time - system + own);
	return time;
}

/* Tells of what *UNEXPLAINED holds beyond KEEP as the work of tasks that we never saw. */
static void tell_brief(struct poller *poller, struct polled_process *process, int64_t *unexplained,
		       uint32_t keep, uint32_t in_kernel)
{
	int64_t time = *unexplained - keep;

	if (time < SMALLEST_TOLD_US || !process->is_measured || !process->threads.count)
		return;
	*unexplained = keep;
	if (!scope_measures_cpu(poller->base.scope, process_thread(process, 0)->stat.cpu))
		return;
	poller->cpu_times.unexplained -= time;
	tell_mixed(poller, tell_name(poller, process, process_thread(process, 0)), REMARK_BRIEF,
		   (uint64_t)time, in_kernel);
}

void meter_after_sweep(struct poller *poller, struct polled_process *process)
{
	uint32_t rounded = 0;

	for (uint32_t i = 0; i < process->threads.count; i++)
		rounded += process_thread(process, i)->busy_until > poller->now;
	/* If no task has been made, it is only what the living threads have short of a tick. */
	if (process->newest_pid_at_sweep != poller->newest_pid)
		tell_brief(poller, process, &process->unexplained, rounded * ROUNDING_US, 0);
	process->newest_pid_at_sweep = poller->newest_pid;
	process->unexplained_at_sweep = process->unexplained;
}

static void write_off(struct poller *poller, struct polled_process *process,
		      struct polled_thread *thread, uint32_t limit, enum remark for_user)
{
	uint64_t user, system;

	if (MAX(thread->user.owed, thread->system.owed) <= MAX(limit, SMALLEST_TOLD_US))
		return;
	system = ledger_write_off(&thread->system, limit);
	user = ledger_write_off(&thread->user, limit);
	tell_remark(poller, tell_name(poller, process, thread), REMARK_KERNEL, DOING_KERNEL,
		    system);
	tell_remark(poller, tell_name(poller, process, thread), for_user, DOING_USER, user);
}

static void tell_brief_children(struct poller *poller, struct polled_process *process)
{
	const struct scope *scope = poller->base.scope;

	if (scope->inherit && !scope->whole_cpus && process->reaped)
		tell_brief(poller, process, &process->reaped_unexplained, 0,
			   (uint32_t)(process->reaped_system * CERTAIN / process->reaped));
}

/* What a thread does in its first tick, before we dare to stop it, is like no later sample. */
static enum remark remark_for(const struct poller *poller, const struct polled_process *process,
			      const struct polled_thread *thread)
{
	return poller->may_stop && thread->used < ROUNDING_US && !process->retry_at ? REMARK_BRIEF
										    : REMARK_USER;
}

void meter_write_off(struct poller *poller, struct polled_process *process)
{
	for (uint32_t i = 0; i < process->threads.count; i++) {
		struct polled_thread *thread = process_thread(process, i);
		uint64_t chance = caution_chance(poller, process, thread);
		uint64_t limit =
			chance ? (uint64_t)PATIENCE * CERTAIN * poller->interval / chance : 0;

		write_off(poller, process, thread, (uint32_t)MIN(limit, LONGEST_ARREARS_US),
			  remark_for(poller, process, thread));
	}
	tell_brief_children(poller, process);
}

void meter_settle_thread(struct poller *poller, struct polled_process *process,
			 struct polled_thread *thread)
{
	struct ledger *larger =
		thread->user.owed > thread->system.owed ? &thread->user : &thread->system;
	struct ledger *smaller = larger == &thread->user ? &thread->system : &thread->user;

	/* What was paid in advance comes off the other ledger, or else off the process's rest. */
	larger->owed += MIN(smaller->owed, 0);
	smaller->owed = MAX(smaller->owed, 0);
	process->unexplained += MIN(larger->owed, 0);
	larger->owed = MAX(larger->owed, 0);
	write_off(poller, process, thread, 0,
		  caution_chance(poller, process, thread) == CERTAIN && thread->user.worth &&
				  thread->user.owed < 4 * (int64_t)poller->interval
			  ? REMARK_BRIEF
			  : remark_for(poller, process, thread));
}

uint64_t meter_reaped(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
	       (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

void meter_settle_process(struct poller *poller, struct polled_process *process, bool has_ended)
{
	const struct scope *scope = poller->base.scope;
	struct polled_process *parent = census_process(poller, process->parent);
	int64_t known = (int64_t)(process->clock + process->reaped);

	for (uint32_t i = 0; i < process->threads.count; i++)
		meter_settle_thread(poller, process, process_thread(process, i));
	if (has_ended && parent && poller->is_counting)
		parent->reaped_unexplained -= known;
	if (has_ended && scope->from_exec && process->pid == scope->command_pid &&
	    poller->is_counting)
		process->unexplained += (int64_t)(meter_reaped() - poller->reaped_before) - known;
	/* Children that it waited for after our last look have been counted as themselves. */
	if (has_ended && !scope->whole_cpus && process->reaped_unexplained < 0)
		*(parent ? &parent->reaped_unexplained : &process->unexplained) +=
			process->reaped_unexplained;
	tell_brief_children(poller, process);
	tell_brief(poller, process, &process->unexplained,
		   has_ended || process->threads.count == 1 ? 0 : ROUNDING_US, 0);
}
