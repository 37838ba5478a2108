#include "event/process/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/process/boot.h"
#include "event/process/headroom.h"

enum {
	CANNOT_RUN = 126,
	NOT_FOUND = 127,
	TERM_WAIT_MS = 2000,
	POLL_MS = 5
};

static void run_child(char *const *argv, int go, int verdict, bool divert_output)
{
	char byte;
	int cause;

	if (read(go, &byte, 1) != 1)
		_exit(CANNOT_RUN);
	if (divert_output)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);
	cause = errno;
	(void)!write(verdict, &cause, sizeof(cause));
	_exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

static void close_pipes(struct workload *workload)
{
	close(workload->go[0]);
	close(workload->go[1]);
	close(workload->verdict);
	workload->held = false;
}

bool workload_prepare(struct workload *workload, const struct target *target, bool divert_output,
		      struct error *error)
{
	char *const *argv = target->command;
	int verdict[2] = { -1, -1 }, cause;
	pid_t pid = -1;

	if (!argv || target->boot) {
		*workload = (struct workload){ argv, target->boot, .pid = argv ? 1 : 0 };
		headroom_volunteer();
		return true;
	}
	*workload = (struct workload){ .argv = argv, .go = { -1, -1 }, .held = true };
	if (!pipe2(workload->go, O_CLOEXEC) && !pipe2(verdict, O_CLOEXEC))
		pid = fork();
	cause = errno;
	if (!pid) {
		close(workload->go[1]);
		run_child(argv, workload->go[0], verdict[1], divert_output);
	}
	headroom_volunteer();
	close(verdict[1]);
	workload->verdict = verdict[0];
	workload->pid = MAX(pid, 0);
	return pid > 0 || fail(error, "cannot start %s: %s", argv[0], strerror(cause));
}

static bool reap(struct workload *workload, int options)
{
	int status = 0;
	pid_t pid;

	if (!workload->pid)
		return true;
	/* The first process of a container is left with its orphans, and a tracer hears of stops.
	 */
	do
		pid = waitpid(getpid() == 1 ? -1 : workload->pid, &status, options);
	while (pid < 0 ? errno == EINTR : pid && (pid != workload->pid || WIFSTOPPED(status)));
	if (!pid)
		return false;
	workload->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	workload->pid = 0;
	return true;
}

bool workload_start(struct workload *workload, struct error *error)
{
	int cause = 0;

	if (workload->boot && workload->boot->to_init >= 0)
		boot_release(workload->boot, workload->argv);
	if (!workload->held)
		return true;
	(void)!write(workload->go[1], "", 1);
	/* An exec that works closes the other end. */
	while (read(workload->verdict, &cause, sizeof(cause)) < 0 && errno == EINTR)
		;
	close_pipes(workload);
	if (!cause)
		return true;
	reap(workload, 0);
	workload->failed = true;
	return fail(error, "cannot run %s: %s; check its name, its mode and PATH",
		    workload->argv[0], strerror(cause));
}

bool workload_ended(struct workload *workload)
{
	return workload->argv && !workload->boot && reap(workload, WNOHANG);
}

static bool wait_for_end(struct workload *workload, uint32_t ms)
{
	for (uint32_t waited = 0; !reap(workload, WNOHANG); waited += POLL_MS) {
		if (waited >= ms)
			return false;
		poll(NULL, 0, POLL_MS);
	}
	return true;
}

void workload_stop(struct workload *workload, uint32_t grace_ms)
{
	if (workload->held) {
		close_pipes(workload);
		reap(workload, 0);
		workload->status = 0;
	}
	if (workload->boot || wait_for_end(workload, grace_ms))
		return;
	kill(workload->pid, SIGTERM);
	if (!wait_for_end(workload, TERM_WAIT_MS))
		warn("%s (pid %d) still runs after SIGTERM; left running", workload->argv[0],
		     workload->pid);
	workload->pid = 0;
	workload->status = 0;
}
