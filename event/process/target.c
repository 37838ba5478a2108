#include "event/process/target.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "event/process/procfs.h"

void cpus_read(const char *state, char list[CPU_LIST_SIZE])
{
	uint32_t last = CPU_SETSIZE - 1;
	cpu_set_t allowed = { 0 };
	char path[64];

	text_format(path, sizeof(path), "/sys/devices/system/cpu/%s", state);
	if (file_read_text(path, list, CPU_LIST_SIZE) && ranges_valid(list))
		return;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	while (last && !CPU_ISSET(last, &allowed))
		last--;
	text_format(list, CPU_LIST_SIZE, "0-%u", last);
}

static bool has_process(const struct scope *scope, uint32_t pid)
{
	const struct scope_thread *threads = scope->threads.items;

	for (uint32_t i = 0; i < scope->threads.count; i++)
		if (threads[i].pid == pid)
			return true;
	return false;
}

/* Adds a process's threads. If ONLY is a list, the others are not measured. */
static bool add_process(struct scope *scope, uint32_t pid, const char *only, struct error *error)
{
	struct array tids = { 0 };
	bool ok = true;

	if (!scope->lenient && has_process(scope, pid))
		return true;
	procfs_list(pid, &tids);
	for (uint32_t i = 0; ok && i < tids.count; i++) {
		uint32_t tid = ((uint32_t *)tids.items)[i];
		struct scope_thread thread = { pid, tid, !only || ranges_have(only, tid) };

		ok = array_append(&scope->threads, &thread, 1, sizeof(thread));
	}
	array_free(&tids);
	return ok || fail_memory(error);
}

/* Adds the processes that are called NAME, or all if it is NULL, but never ourselves. */
static bool add_matching(struct scope *scope, const char *name, struct error *error)
{
	struct array pids = { 0 };
	bool ok = true, found = false;

	procfs_list(0, &pids);
	for (uint32_t i = 0; ok && i < pids.count; i++) {
		uint32_t pid = ((uint32_t *)pids.items)[i];

		if (pid == (uint32_t)getpid() ||
		    (name && (pid == scope->command_pid || !procfs_is_named(pid, name))))
			continue;
		found = true;
		ok = add_process(scope, pid, NULL, error);
	}
	array_free(&pids);
	return ok && (found || !name ||
		      fail(error, "no process is named '%s'; `ps` lists those that run", name));
}

static bool add_listed(struct scope *scope, const char *list, bool threads, struct error *error)
{
	char item[256];

	for (const char *rest = list; list_next(&rest, item, sizeof(item));) {
		uint64_t number;
		uint32_t pid;

		if (!parse_decimal(item, &number)) {
			if (!add_matching(scope, item, error))
				return false;
			continue;
		}
		pid = number <= INT32_MAX ? procfs_status((uint32_t)number, "Tgid:") : 0;
		if (!pid)
			return fail(error, "no %s has the number %s; `ps` lists those that run",
				    threads ? "thread" : "process", item);
		if (!add_process(scope, pid, threads ? list : NULL, error))
			return false;
	}
	return true;
}

static bool check_cpus(const char *wanted, struct error *error)
{
	char online[CPU_LIST_SIZE];
	uint64_t first, last;

	cpus_read("online", online);
	while (wanted && ranges_next(&wanted, &first, &last))
		for (uint64_t cpu = first; cpu <= last; cpu++)
			if (!ranges_have(online, cpu))
				return fail(error, "CPU %llu is not online; choose among %s",
					    (unsigned long long)cpu, online);
	return true;
}

bool scope_init(struct scope *scope, const struct target *target, uint32_t command_pid,
		struct error *error)
{
	struct scope_thread command = { command_pid, command_pid, true };

	*scope = (struct scope){ .cpus = target->cpus,
				 .command_pid = command_pid,
				 .inherit = !target->tids };
	if (!check_cpus(target->cpus, error))
		return false;
	if (target->pids || target->tids) {
		scope->follow = true;
		return add_listed(scope, target->tids ? target->tids : target->pids,
				  target->tids != NULL, error);
	}
	if (!target->all && !target->cpus) {
		scope->from_exec = true;
		return array_append(&scope->threads, &command, 1, sizeof(command)) ||
		       fail_memory(error);
	}
	scope->whole_cpus = true;
	return true;
}

bool scope_narrow_to_processes(struct scope *scope, struct error *error)
{
	scope->whole_cpus = false;
	scope->lenient = true;
	return add_matching(scope, NULL, error);
}

void scope_each_process(const struct scope *scope, void (*see)(void *context, uint32_t pid),
			void *context)
{
	const struct scope_thread *threads = scope->threads.items;
	struct array pids = { 0 };

	if (scope->whole_cpus)
		procfs_list(0, &pids);
	for (uint32_t i = 0; i < pids.count; i++)
		see(context, ((uint32_t *)pids.items)[i]);
	array_free(&pids);
	for (uint32_t i = 0; i < scope->threads.count; i++)
		if (!i || threads[i].pid != threads[i - 1].pid)
			see(context, threads[i].pid);
}

void scope_free(struct scope *scope)
{
	array_free(&scope->threads);
}

bool scope_measures_cpu(const struct scope *scope, uint32_t cpu)
{
	return !scope->cpus || ranges_have(scope->cpus, cpu);
}

bool scope_can_do_without(const struct scope *scope, int cause)
{
	return cause == ESRCH || (scope->lenient && (cause == EACCES || cause == EPERM));
}

bool scope_is_alive(const struct scope *scope)
{
	const struct scope_thread *threads = scope->threads.items;

	for (uint32_t i = 0; scope->follow && i < scope->threads.count; i++) {
		const struct scope_thread *thread = &threads[i];

		if (thread->measured && procfs_is_running(thread->tid))
			return true;
		/* A process lives on in threads that it started since. */
		if (scope->inherit && thread->tid == thread->pid &&
		    procfs_status(thread->pid, "Threads:") > 1)
			return true;
	}
	return !scope->follow;
}
