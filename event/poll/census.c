#include "event/poll/census.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "event/poll/memory.h"

enum {
	PROBE_LIMIT = 32, /* new numbers; with more, listing /proc is quicker */
	NEWCOMER_US = 200000 /* for which a new thread counts as busy */
};

struct polled_process *census_process(const struct poller *poller, uint32_t pid)
{
	for (uint32_t i = poller->processes.count; i--;)
		if (poller_process(poller, i)->pid == pid)
			return poller_process(poller, i);
	return NULL;
}

/* Searches from the place *HINT on, so that a list in the same order takes one pass. */
static struct polled_thread *find_thread(const struct polled_process *process, uint32_t tid,
					 uint32_t *hint)
{
	for (uint32_t left = process->threads.count; left--; ++*hint) {
		if (*hint >= process->threads.count)
			*hint = 0;
		if (process_thread(process, *hint)->tid == tid)
			return process_thread(process, *hint);
	}
	return NULL;
}

struct polled_thread *census_thread(const struct polled_process *process, uint32_t tid)
{
	return find_thread(process, tid, &(uint32_t){ 0 });
}

static bool add_thread(struct poller *poller, struct polled_process *process, uint32_t tid)
{
	struct polled_thread thread = {
		tid, -1, .busy_until = poller->is_counting ? poller->now + NEWCOMER_US : 0
	};

	if (!array_append(&process->threads, &thread, 1, sizeof(thread)))
		return false;
	process->busy_until = MAX(process->busy_until, thread.busy_until);
	poller->thread_count++;
	return true;
}

void census_find_threads(struct poller *poller, struct polled_process *process)
{
	struct array tids = { 0 };
	uint32_t hint = 0, known = process->threads.count;

	if (poller->base.scope->inherit && process->is_measured)
		procfs_list(process->pid, &tids);
	for (const uint32_t *tid = tids.items; tids.count--; tid++)
		if (!known || !find_thread(process, *tid, &hint))
			add_thread(poller, process, *tid);
	array_free(&tids);
}

static struct polled_process *add_process(struct poller *poller, uint32_t pid, bool is_measured)
{
	struct polled_process *process = array_push(&poller->processes, sizeof(*process));

	if (process)
		*process = (struct polled_process){ pid, .memory = -1, .is_measured = is_measured };
	return process;
}

/* Adds the task PID if it is a process that the scope takes in. */
static void consider(struct poller *poller, uint32_t pid, bool is_new)
{
	bool whole = poller->base.scope->whole_cpus;
	struct polled_process *process;
	struct task_stat stat;

	if (census_process(poller, pid) || !task_stat_get(pid, pid, &stat) || !stat.is_leader)
		return;
	process = census_process(poller, stat.parent);
	if ((!whole && !(process && process->is_measured)) ||
	    !(process = add_process(poller, pid, whole || is_new)) ||
	    !add_thread(poller, process, pid))
		return;
	process->parent = stat.parent;
	if (is_new) {
		process->image = stat.image;
		memory_renew(poller, process, stat.comm);
	}
}

/* The numbers after FROM up to TO, which may have started again from the bottom. */
static void consider_listed(struct poller *poller, uint32_t from, uint32_t to, bool is_new)
{
	struct array pids = { 0 };

	procfs_list(0, &pids);
	for (const uint32_t *pid = pids.items; pids.count--; pid++)
		if (*pid - from - 1 < to - from)
			consider(poller, *pid, is_new);
	array_free(&pids);
}

/* /proc/loadavg ends with the number of the newest task. */
static uint32_t read_newest(const struct poller *poller)
{
	char text[96] = "";
	const char *last;
	uint64_t newest = poller->newest_pid;

	if (pread(poller->newest_fd, text, sizeof(text) - 1, 0) > 0 && (last = strrchr(text, ' ')))
		scan_decimal(&(const char *){ last + 1 }, &newest);
	return (uint32_t)newest;
}

void census_find_processes(struct poller *poller)
{
	/* A task shows in /proc a moment after it gets its number, so each is looked for twice. */
	uint32_t from = poller->looked_for_twice;

	if (!poller->base.scope->inherit)
		return;
	poller->looked_for_twice = poller->newest_pid;
	poller->newest_pid = read_newest(poller);
	if (poller->newest_pid - from > PROBE_LIMIT)
		consider_listed(poller, from, poller->newest_pid, true);
	else
		while (from++ < poller->newest_pid)
			consider(poller, from, true);
}

bool census_begin(struct poller *poller)
{
	const struct scope *scope = poller->base.scope;
	const struct scope_thread *thread = scope->threads.items;
	struct polled_process *process = NULL;

	poller->newest_fd = file_open("/proc/loadavg", 0);
	poller->looked_for_twice = poller->newest_pid = read_newest(poller);
	for (uint32_t left = scope->threads.count; left--; thread++) {
		if (!process || process->pid != thread->pid)
			process = add_process(poller, thread->pid, true);
		if (!process || (thread->measured && !add_thread(poller, process, thread->tid)))
			return false;
	}
	if (scope->inherit && !scope->from_exec)
		consider_listed(poller, 0, UINT32_MAX, false);
	return true;
}

void census_remove_thread(struct poller *poller, struct polled_process *process, uint32_t index)
{
	struct polled_thread *thread = process_thread(process, index);

	if (thread->stat_fd >= 0)
		close(thread->stat_fd);
	memmove(thread, thread + 1, (--process->threads.count - index) * sizeof(*thread));
	poller->thread_count--;
}

void census_remove_process(struct poller *poller, uint32_t index)
{
	struct polled_process *process = poller_process(poller, index);

	while (process->threads.count)
		census_remove_thread(poller, process, process->threads.count - 1);
	array_free(&process->threads);
	memory_close(process);
	memmove(process, process + 1, (--poller->processes.count - index) * sizeof(*process));
}
