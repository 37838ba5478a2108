/* What to measure: from the user's words to the CPUs and threads to open events on. */
#ifndef EVENT_PROCESS_TARGET_H
#define EVENT_PROCESS_TARGET_H

#include "base/array.h"
#include "event/perf/abilities.h"

/* As the command line gives it. Beside another target, a command only sets the length. */
struct target {
	char *const *command; /* NULL if none */
	const char *pids; /* numbers and names, separated by commas */
	const char *tids, *cpus;
	bool all;
	uint64_t delay, duration; /* in nanoseconds; 0 for none */
};

struct scope_thread {
	uint32_t pid, tid;
	bool measured; /* if not, it is only watched for changes to the maps */
};

struct scope {
	struct array threads; /* of struct scope_thread, by process; empty if whole_cpus */
	const char *cpus; /* the list to measure on; NULL for all */
	bool whole_cpus;
	bool inherit; /* new threads and children are measured too */
	bool from_exec; /* the one thread is our command, and has not started yet */
	bool lenient; /* threads that we may not measure are left out */
	bool follow; /* the capture ends when the threads do */
};

/* COMMAND_PID is the held command, or 0. Without the right to whole CPUs, takes what it may. */
bool scope_init(struct scope *scope, const struct target *target, const struct abilities *abilities,
		uint32_t command_pid, struct error *error);

void scope_free(struct scope *scope);

bool scope_measures_cpu(const struct scope *scope, uint32_t cpu);

/* True if a thread whose event was refused with the errno CAUSE is simply left out. */
bool scope_can_do_without(const struct scope *scope, int cause);

/* Says why the event NAME could not be opened on the scope; CAUSE is 0 if it is empty. False. */
bool scope_explain(const struct scope *scope, const struct abilities *abilities, const char *name,
		   int cause, struct error *error);

/* False once every process or thread that the user named has exited. */
bool scope_is_alive(const struct scope *scope);

enum {
	CPU_LIST_SIZE = 1024,
	CPU_LIMIT = 8192
};

/* Writes a list such as "0,2-3" of the CPUs that are "online" or "present". */
void cpus_read(const char *state, char list[CPU_LIST_SIZE]);

#endif
