#include "event/poll/watch.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/clock.h"
#include "event/poll/halt.h"
#include "event/poll/rewind.h"
#include "event/process/fatal.h"
#include "event/process/signals.h"
#include "event/process/task_stat.h"

#define PATIENCE NS_PER_SECOND
#define GLANCE (20 * NS_PER_MS)
#define GRACE (CTRL_C_GRACE_MS * NS_PER_MS)

static struct watched *thread_at(const struct watch *watch, uint32_t index)
{
	return (struct watched *)watch->threads.items + index;
}

static struct watched *find(const struct watch *watch, uint32_t tid)
{
	for (uint32_t i = 0; i < watch->threads.count; i++)
		if (thread_at(watch, i)->tracee.tid == tid)
			return thread_at(watch, i);
	return NULL;
}

static void add(struct watch *watch, uint32_t tid, uint64_t proven_sp)
{
	struct watched thread = { .tracee = watch->process };

	thread.tracee.tid = tid;
	thread.tracee.proven_sp = proven_sp;
	if (tid && !find(watch, tid))
		array_append(&watch->threads, &thread, 1, sizeof(thread));
}

static void drop(struct watch *watch, uint32_t index)
{
	*thread_at(watch, index) = *thread_at(watch, --watch->threads.count);
}

/* A real-time thread would wait for us at every signal. What clone() makes may be no thread. */
static bool may_watch(struct watch *watch, uint32_t tid)
{
	struct task_stat stat;

	if (!task_stat_get(watch->process.pid, tid, &stat))
		return false;
	if (!stat.rank || stat.rank < watch->own_rank)
		return true;
	if (!watch->warned_of_rank)
		warn("%s (tid %u) is a real-time thread, so a crash in it will not be seen; "
		     "give a higher priority with --realtime",
		     stat.comm, tid);
	watch->warned_of_rank = true;
	return false;
}

/* Takes on the threads that are not in the list. Gives the errno of a refusal, or 0. */
static int adopt(struct watch *watch)
{
	struct tracee tracee = watch->process;
	struct array tids = { 0 };
	int refusal = 0;

	procfs_list(tracee.pid, &tids);
	for (uint32_t i = 0; i < tids.count; i++) {
		int cause = ESRCH;

		tracee.tid = ((uint32_t *)tids.items)[i];
		if (find(watch, tracee.tid))
			continue;
		if (procfs_status(tracee.tid, "TracerPid:") == (uint32_t)getpid())
			cause = 0;
		else if (may_watch(watch, tracee.tid))
			cause = tracee_seize(&tracee, PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC);
		if (!cause)
			add(watch, tracee.tid, 0);
		else if (cause != ESRCH && procfs_is_running(tracee.tid))
			refusal = cause;
	}
	array_free(&tids);
	return refusal;
}

static void open_memory(struct watch *watch, uint32_t tid)
{
	if (watch->process.memory >= 0)
		close(watch->process.memory);
	watch->process.memory = procfs_open(tid, "mem");
	for (uint32_t i = 0; i < watch->threads.count; i++)
		thread_at(watch, i)->tracee.memory = watch->process.memory;
}

static void note_sleepers(struct watch *watch)
{
	for (uint32_t i = 0; i < watch->threads.count; i++)
		rewind_note_sleep(&thread_at(watch, i)->tracee);
}

bool watch_attach(struct watch *watch, struct error *error)
{
	uint32_t before, pid = watch->process.pid;
	int cause;

	halt_forbid_suspension(true);
	do {
		before = watch->threads.count;
		cause = adopt(watch);
	} while (!cause && watch->threads.count > before);
	if (cause)
		return fail(error, "cannot watch process %u: %s", pid, halt_explain(pid, cause));
	if (!watch->threads.count)
		return fail(error, "process %u has no thread that can be watched", pid);
	open_memory(watch, thread_at(watch, watch->threads.count - 1)->tracee.tid);
	note_sleepers(watch);
	return true;
}

static void mend_wait(struct watch *watch, struct watched *thread, const struct stop *stop)
{
	if (rewait_mend(&thread->rewait, &thread->tracee, stop) || watch->warned_of_waking)
		return;
	watch->warned_of_waking = true;
	warn("a signal that thread %u ignores has ended its %s with EINTR, because it is watched; "
	     "this CPU or kernel gives no safe way to undo that",
	     thread->tracee.tid, stop->entry.call->name);
}

enum verdict {
	KEPT,
	DROPPED,
	FATAL
};

static enum verdict pass_on(struct watch *watch, struct watched *thread, const struct stop *stop)
{
	struct tracee tracee = thread->tracee;
	int32_t event = stop->signal ? 0 : stop->info.si_code >> 8;
	enum signal_effect effect =
		stop->signal ? signal_effect(tracee.pid, tracee.tid, &stop->info) : SIGNAL_IGNORED;
	bool resumes = thread->stops_to_resume && (!stop->signal || stop->signal == SIGCONT);
	uint32_t born = event == PTRACE_EVENT_CLONE ? tracee_new_thread(&tracee) : 0;
	bool keep = may_watch(watch, tracee.tid);

	if (effect == SIGNAL_KILLS && procfs_status(tracee.tid, "Tgid:") == tracee.pid) {
		watch->victim = tracee;
		watch->fatal = *stop;
		return FATAL;
	}
	/* A job goes on with a trap in each thread, and then SIGCONT in one. */
	thread->stops_to_resume = stop->is_job_stop ? 2 : resumes ? thread->stops_to_resume - 1 : 0;
	if (effect != SIGNAL_IGNORED || stop->is_job_stop || resumes)
		thread->rewait = (struct rewait){ 0 };
	else if (keep)
		mend_wait(watch, thread, stop);
	if (effect == SIGNAL_HANDLED)
		rewind_note_handler(&thread->tracee, stop);
	if (event == PTRACE_EVENT_EXEC) {
		open_memory(watch, tracee.tid);
		thread->tracee.proven_sp = PROVEN_EVERYWHERE;
	}
	if (keep)
		tracee_resume(&tracee, stop);
	else
		tracee_release(&tracee, stop);
	add(watch, born, PROVEN_EVERYWHERE);
	return keep ? KEPT : DROPPED;
}

static enum verdict serve(struct watch *watch, uint32_t index)
{
	struct watched *thread = thread_at(watch, index);
	struct tracee tracee = thread->tracee;
	struct stop stop;
	enum tracee_state state = tracee_look(&tracee, &stop);

	/* After its exec, it goes on as the first thread. */
	if (tracee.tid != thread->tracee.tid && state != TRACEE_GONE) {
		if (find(watch, tracee.tid))
			return DROPPED;
		thread->tracee = tracee;
	}
	if (state == TRACEE_STOPPED)
		return pass_on(watch, thread, &stop);
	return state == TRACEE_GONE ? DROPPED : KEPT;
}

/* After Ctrl-Z the shell waits for us to stop, which we do once the command has. */
static void follow_into_suspension(const struct watch *watch)
{
	for (uint32_t i = 0; i < watch->threads.count; i++)
		if (thread_at(watch, i)->stops_to_resume != 2 &&
		    procfs_is_running(thread_at(watch, i)->tracee.tid))
			return;
	halt_forbid_suspension(false);
	halt_forbid_suspension(true);
}

/* A command gets time to end by itself, then SIGTERM, and then time again. */
static bool should_end(struct watch *watch, uint64_t now)
{
	if (!watch->process.is_our_child)
		return !watch->threads.count || signals_stop_request();
	if (workload_ended(watch->workload))
		return true;
	if (!signals_stop_request()) {
		follow_into_suspension(watch);
		return false;
	}
	if (!watch->asked_to_end)
		watch->asked_to_end = now;
	if (now - watch->asked_to_end > GRACE && !watch->has_ended_command)
		watch->has_ended_command = !kill(watch->workload->pid, SIGTERM);
	return now - watch->asked_to_end > GRACE + 2 * PATIENCE;
}

bool watch_wait(struct watch *watch)
{
	for (uint64_t swept = clock_ns(CLOCK_MONOTONIC);;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		uint64_t next = now + (signals_stop_request() ? GLANCE : PATIENCE);

		/* A thread whose maker was killed at once is ours too, and waits to be reaped. */
		if (now - swept >= PATIENCE) {
			if (!procfs_is_running(watch->process.pid))
				adopt(watch);
			note_sleepers(watch);
			swept = now;
		}
		for (uint32_t i = 0; i < watch->threads.count;) {
			enum verdict verdict = serve(watch, i);
			struct watched *thread = thread_at(watch, i);

			if (verdict == FATAL)
				return true;
			if (verdict == DROPPED) {
				drop(watch, i);
				next = now;
				continue;
			}
			rewait_check(&thread->rewait, &thread->tracee, now);
			next = thread->rewait.due ? MIN(next, thread->rewait.due) : next;
			i++;
		}
		if (should_end(watch, now))
			return false;
		signals_wait(NULL, 0, next - now);
	}
}

bool watch_look(const struct watch *watch, uint32_t tid, struct stop *stop)
{
	struct tracee tracee = watch->process;

	tracee.tid = tid;
	return tracee_look(&tracee, stop) == TRACEE_STOPPED && tracee.tid == tid;
}

void watch_freeze(struct watch *watch)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC);
	struct stop stop;

	/* No deadline matters to a process that is about to die. */
	watch->own_rank = UINT32_MAX;
	adopt(watch);
	for (uint32_t i = 0; i < watch->threads.count; i++)
		if (thread_at(watch, i)->tracee.tid != watch->victim.tid)
			tracee_interrupt(&thread_at(watch, i)->tracee);
	for (uint32_t i = 0; i < watch->threads.count; i++) {
		struct tracee tracee = thread_at(watch, i)->tracee;

		halt_await(&tracee, &stop, began);
	}
}

void watch_let_die(struct watch *watch)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + PATIENCE;
	struct stop stop;

	tracee_release(&watch->victim, &watch->fatal);
	/* The parent hears of the death only when we have seen each thread go. */
	for (uint32_t left = 1; left && clock_ns(CLOCK_MONOTONIC) < end;) {
		left = 0;
		for (uint32_t i = watch->threads.count; i--;) {
			struct tracee tracee = thread_at(watch, i)->tracee;

			if (tracee.tid == watch->victim.tid ||
			    tracee_look(&tracee, &stop) == TRACEE_GONE)
				drop(watch, i);
			else
				left += tracee.tid != tracee.pid || !tracee.is_our_child;
		}
		if (left)
			signals_wait(NULL, 0, GLANCE);
	}
}

void watch_free(struct watch *watch)
{
	if (watch->process.memory >= 0)
		close(watch->process.memory);
	array_free(&watch->threads);
}
