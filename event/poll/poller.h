/* The state that the parts of the polling source share. Times are in microseconds. */
#ifndef EVENT_POLL_POLLER_H
#define EVENT_POLL_POLLER_H

#include "arch/arch.h"
#include "event/poll/ledger.h"
#include "event/process/task_stat.h"
#include "event/source.h"

enum {
	CERTAIN = 256, /* of a chance or a share */
	/* A thread's user and system times are each rounded down to a tick. */
	ROUNDING_US = 2 * STAT_TICK_US
};

struct polled_thread {
	uint32_t tid;
	int stat_fd; /* kept open while the thread is busy; else -1 */
	struct task_stat stat; /* as last read */
	uint64_t used; /* its CPU time, as finely as that is known */
	uint64_t looked_at, busy_until;
	struct ledger user, system;
	int64_t preempted; /* seen ready to run, less the time that it did */
	uint64_t described_at; /* the process's `clock` when we last told where it sleeps */
	uint32_t worth; /* of the latest look, if that found it running */
	uint16_t recent_user, recent_system; /* ticks, which fade alike */
	uint8_t streak; /* of looks that found it running */
	uint8_t cuts; /* transfers that a stop may have cut short */
	uint8_t refusals; /* of ptrace, in a row */
	bool is_named, is_waiting; /* as far as the records say */
};

struct polled_process {
	uint32_t pid, parent;
	struct array threads; /* of struct polled_thread */
	uint32_t next_sleeper;
	uint64_t clock; /* the CPU time of all its threads, living or not */
	uint64_t busy_until;
	int64_t unexplained; /* the part of `clock` that is in no ledger or record */
	int64_t unexplained_at_sweep;
	uint32_t newest_pid_at_sweep;
	uint64_t reaped, reaped_system; /* the CPU time of the children that it has waited for */
	int64_t reaped_unexplained;

	uint64_t image; /* as in struct task_stat */
	int memory; /* /proc/PID/mem, or -1 */
	struct array maps; /* of those that the records tell of */
	struct array extents; /* of its stacks; read by the handler while a glimpse is awaited */
	uint64_t maps_due; /* when reading them again would be cheap enough */
	bool maps_in_doubt;

	uint64_t retry_at; /* after ptrace was refused */
	bool is_warned_of, has_ended;
	bool is_measured; /* if not, it is a child from before, whose time its parent will take on
			   */
};

/* What the CPUs did, by /proc/stat, beside what we found in threads. */
struct cpu_times {
	struct array cpus;
	int64_t unexplained;
	uint64_t in_threads; /* system time, since the last reading */
	uint64_t recent_in_threads, recent_system, recent_interrupts;
	uint32_t not_interrupts; /* the share of a thread's system time that is its own */
};

struct poller {
	struct sample_source base;
	const struct arch *kernel;
	struct array processes; /* of struct polled_process; a parent comes before its children */
	struct cpu_times cpu_times;
	uint32_t thread_count, own_pid, own_rank;
	uint32_t newest_pid, looked_for_twice;
	int newest_fd;
	uint32_t warnings;

	uint64_t now, next_tick, next_round;
	uint32_t interval, least_interval;
	uint64_t round_began, own_time, reaped_before;
	uint32_t random;
	uint32_t stack_size; /* of a copy; 0 without stacks */
	bool is_counting, may_stop, has_ended;
};

static inline struct polled_process *poller_process(const struct poller *poller, uint32_t index)
{
	return (struct polled_process *)poller->processes.items + index;
}

static inline struct polled_thread *process_thread(const struct polled_process *process,
						   uint32_t index)
{
	return (struct polled_thread *)process->threads.items + index;
}

/* From 0 to BELOW - 1. */
static inline uint32_t poller_random(struct poller *poller, uint32_t below)
{
	poller->random = poller->random * 1664525 + 1013904223;
	return (uint32_t)((uint64_t)poller->random * below >> 32);
}

#endif
