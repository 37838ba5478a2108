/* What to measure: from the user's words to the CPUs and threads to open events on. */
#ifndef EVENT_PROCESS_TARGET_H
#define EVENT_PROCESS_TARGET_H

#include "base/array.h"
#include "base/error.h"

/* As the command line gives it. Beside another target, a command only sets the length. */
struct target {
	char *const *command; /* NULL if none */
	const char *pids; /* numbers and names, separated by commas */
	const char *tids, *cpus;
	bool all;
	struct boot *boot; /* NULL unless the command is init, and PID 1 waits to run it */
	uint64_t delay, duration; /* in nanoseconds; 0 for none */
};

struct scope_thread {
	uint32_t pid, tid;
	bool measured; /* if not, it is only watched for changes to the maps */
};

struct scope {
	struct array threads; /* of struct scope_thread, by process; empty if whole_cpus */
	const char *cpus; /* the list to measure on; NULL for all */
	uint32_t command_pid; /* of the held command, or 0 */
	bool whole_cpus;
	bool inherit; /* new threads and children are measured too */
	bool from_exec; /* the one thread is our command, and has not started yet */
	bool lenient; /* threads that we may not measure are left out */
	bool follow; /* the capture ends when the threads do */
};

bool scope_init(struct scope *scope, const struct target *target, uint32_t command_pid,
		struct error *error);
void scope_free(struct scope *scope);

/* Puts every process that runs now in the place of whole CPUs. */
bool scope_narrow_to_processes(struct scope *scope, struct error *error);

/* Shows SEE each process of the scope; for whole CPUs, all that run now. */
void scope_each_process(const struct scope *scope, void (*see)(void *context, uint32_t pid),
			void *context);

bool scope_measures_cpu(const struct scope *scope, uint32_t cpu);

/* True if a thread whose event was refused with the errno CAUSE is simply left out. */
bool scope_can_do_without(const struct scope *scope, int cause);

/* False once every process or thread that the user named has exited. */
bool scope_is_alive(const struct scope *scope);

enum {
	CPU_LIST_SIZE = 1024,
	CPU_LIMIT = 8192
};

/* Writes a list such as "0,2-3" of the CPUs that are "online" or "present". */
void cpus_read(const char *state, char list[CPU_LIST_SIZE]);

#endif
