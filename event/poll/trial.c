#include "event/poll/trial.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/poll/tracee.h"
#include "event/process/task_stat.h"

enum {
	PATIENCE_MS = 2000
};

static const char *stop_and_read(struct tracee *tracee)
{
	int cause = tracee->memory < 0 ? EPERM : tracee_seize(tracee, 0);
	struct stop stop;
	uint32_t word;

	if (cause)
		return cause == EIO || cause == ENOSYS
			       ? "needs ptrace of Linux 3.4"
			       : "ptrace is refused; run as root, or allow CAP_SYS_PTRACE";
	tracee_interrupt(tracee);
	for (uint32_t waited = 0; tracee_look(tracee, &stop) != TRACEE_STOPPED; waited++) {
		if (waited == PATIENCE_MS)
			return "a thread did not stop when asked to";
		poll(NULL, 0, 1);
	}
	if (!stop.registers.layout)
		return "prof does not know this CPU's registers";
	return pread(tracee->memory, &word, sizeof(word),
		     (off_t)registers_get(&stop.registers, stop.registers.layout->sp)) > 0
		       ? NULL
		       : "/proc/PID/mem cannot be read";
}

const char *poll_trial(void)
{
	struct tracee tracee = { .is_our_child = true };
	struct task_stat stat;
	struct utsname names;
	const char *obstacle;
	pid_t child;

	if (!task_stat_get((uint32_t)getpid(), 0, &stat))
		return "needs /proc";
	child = fork();
	if (child < 0)
		return "cannot start a process to try it on";
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
	uname(&names);
	tracee.pid = tracee.tid = (uint32_t)child;
	tracee.kernel = arch_of_name(registers_machine(names.machine));
	tracee.memory = procfs_open(tracee.pid, "mem");
	obstacle = stop_and_read(&tracee);
	kill(child, SIGKILL);
	while (waitpid(child, NULL, 0) > 0)
		;
	close(tracee.memory);
	return obstacle;
}
