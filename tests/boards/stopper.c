/*
 * usage: stopper COUNT always|running|careless PROGRAM
 * Stops PROGRAM so many times with prof's own code, as fast as it can, and then sends it SIGTERM.
 * While few stops have found it in a wait, there are more of them, up to a limit.
 * "running" stops it only in state R, as prof does. "careless" is "always" without the undoing.
 * Prints the number of stops, and of those that found a wait which had failed with EINTR.
 * Of the latter, "unproven" had not been seen asleep there.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "event/poll/tracee.h"
#include "event/process/procfs.h"
#include "event/process/task_stat.h"

enum {
	LONGEST_PAUSE_NS = 300000,
	FEWEST_IN_WAITS = 60,
	STOP_LIMIT = 20000
};

/* Returns once the program has printed its first line. OUTPUT gives the rest. */
static uint32_t start(const char *program, int *output)
{
	int ends[2];
	pid_t pid;

	if (pipe(ends))
		abort();
	pid = fork();
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		execl(program, program, NULL);
		_exit(1);
	}
	close(ends[1]);
	for (char byte = 0; byte != '\n';)
		if (read(ends[0], &byte, 1) != 1)
			abort();
	*output = ends[0];
	return (uint32_t)pid;
}

static void stop_once(struct tracee *tracee, struct stop *stop)
{
	siginfo_t change;

	if (tracee_seize(tracee, 0))
		abort();
	tracee_interrupt(tracee);
	waitid(P_PID, tracee->pid, &change, WSTOPPED | WEXITED | WNOWAIT);
	if (tracee_look(tracee, stop) != TRACEE_STOPPED || !stop->registers.layout)
		abort();
}

int main(int argc, char **argv)
{
	struct tracee tracee = { .is_our_child = true };
	uint32_t stops = 0, in_waits = 0, unproven = 0, random = 1;
	struct utsname names;
	int output, stat_fd, status = 1;
	char totals[256] = "";

	if (argc != 4 || uname(&names))
		return 2;
	tracee.pid = tracee.tid = start(argv[3], &output);
	tracee.kernel = arch_of_name(names.machine);
	tracee.memory = procfs_open(tracee.pid, "mem");
	stat_fd = task_stat_open(tracee.pid, tracee.tid);
	while (stops < strtoul(argv[1], NULL, 10) ||
	       (in_waits < FEWEST_IN_WAITS && stops < STOP_LIMIT)) {
		struct task_stat stat;
		struct stop stop;

		random = random * 1664525 + 1013904223;
		nanosleep(&(struct timespec){ .tv_nsec = (long)(random % LONGEST_PAUSE_NS) }, NULL);
		if (!strcmp(argv[2], "running") && task_stat_read(stat_fd, &stat) &&
		    strchr("SD", stat.state))
			continue;
		stop_once(&tracee, &stop);
		stops++;
		if (entry_is_interrupted_wait(&stop.entry)) {
			in_waits++;
			unproven += tracee.proven_sp !=
				    registers_get(&stop.registers, stop.registers.layout->sp);
		}
		if (!strcmp(argv[2], "careless"))
			stop.entry.call = NULL;
		tracee_release(&tracee, &stop);
	}
	kill((pid_t)tracee.pid, SIGTERM);
	wait(&status);
	(void)!read(output, totals, sizeof(totals) - 1);
	printf("stops %u\nin_waits %u\nunproven %u\n%s", stops, in_waits, unproven, totals);
	return status != 0;
}
