/*
 * The command to be profiled: forked first, held while its events are opened, then let go. At
 * boot it is PID 1, our parent, which is never waited for or signalled.
 */
#ifndef EVENT_PROCESS_WORKLOAD_H
#define EVENT_PROCESS_WORKLOAD_H

#include <stdint.h>

#include "event/process/target.h"

/* How long a command gets to end by itself after a Ctrl-C, which has reached it too. */
enum {
	CTRL_C_GRACE_MS = 250
};

/* A zeroed struct is no command. */
struct workload {
	char *const *argv;
	struct boot *boot;
	int32_t pid; /* 0 if there is no child to wait for */
	int go[2]; /* a byte in this pipe lets the child exec */
	int verdict; /* gives the errno of a failed exec */
	bool held;
	bool failed; /* it could not be executed */
	int32_t status; /* as a shell would report it, once it has ended */
};

/* The target may have no command. With DIVERT_OUTPUT, the command's stdout goes to our stderr. */
bool workload_prepare(struct workload *workload, const struct target *target, bool divert_output,
		      struct error *error);

/* Lets it exec. If that fails, `status` is 126 or 127. */
bool workload_start(struct workload *workload, struct error *error);

/* True once the command has ended. Never waits. */
bool workload_ended(struct workload *workload);

/*
 * Ends the command with SIGTERM if it still runs after GRACE_MS, which makes its status 0.
 * A command that was never started goes away without running.
 */
void workload_stop(struct workload *workload, uint32_t grace_ms);

#endif
