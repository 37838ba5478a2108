/*
 * Stopping one thread with ptrace, and letting it go as it was. Nothing here waits or allocates, so
 * a signal handler may call it. A stop is looked at and never waited for: if we are killed, the
 * kernel then lets the thread go with the signal that it was about to get.
 */
#ifndef EVENT_POLL_TRACEE_H
#define EVENT_POLL_TRACEE_H

#include <signal.h>

#include "event/poll/entry.h"

#define PROVEN_EVERYWHERE UINT64_MAX

struct tracee {
	uint32_t pid, tid;
	const struct arch *kernel;
	int memory; /* the process's open /proc/PID/mem */
	bool is_our_child; /* its exit status is not for us to take here */
	uint64_t proven_sp; /* no handler can return to a wait with this stack pointer; or 0 */
};

struct stop {
	siginfo_t info;
	int32_t signal; /* that is about to be delivered, or 0 */
	bool is_job_stop; /* the process is being stopped, as by Ctrl-Z */
	struct registers registers; /* without a layout if we do not know it */
	struct entry entry;
};

enum tracee_state {
	TRACEE_RUNS, /* or sleeps in state D */
	TRACEE_STOPPED,
	TRACEE_GONE
};

/* Attaches with the PTRACE_O_ OPTIONS, which stops nothing. Gives 0 or an errno. */
int tracee_seize(struct tracee *tracee, uint32_t options);

/* Asks the thread to stop. SIGCHLD comes when it has. */
void tracee_interrupt(struct tracee *tracee);

/* Fills STOP if it has stopped. A thread that has called exec gets its process's number. */
enum tracee_state tracee_look(struct tracee *tracee, struct stop *stop);

/* Writes the first SLOTS of a stopped thread's registers, or all where the kernel wants that. */
bool tracee_write(const struct tracee *tracee, struct registers *registers, uint32_t slots);

/* Undoes an EINTR that the stop caused. False if there was none, or it cannot be done. */
bool tracee_restart_wait(const struct tracee *tracee, const struct stop *stop);

/* Lets it go on, with any signal, and stays attached. A job stop lasts until SIGCONT. */
void tracee_resume(const struct tracee *tracee, const struct stop *stop);

/* At PTRACE_EVENT_CLONE, the thread that it has made; else 0. */
uint32_t tracee_new_thread(const struct tracee *tracee);

/*
 * Undoes an EINTR that the stop caused, and detaches. Any signal is then delivered. False if the
 * thread has just been killed and is still ours: tracee_look() must yet see it go.
 */
bool tracee_release(const struct tracee *tracee, const struct stop *stop);

#endif
