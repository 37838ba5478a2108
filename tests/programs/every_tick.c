/* The plainest sampler: stops a command 100 times a second. usage: every_tick COMMAND... */
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child = argc > 1 ? fork() : -1;
	int status = 0;

	if (child <= 0)
		return child ? 2 : execvp(argv[1], argv + 1);
	while (!usleep(10000) && !ptrace(PTRACE_SEIZE, child, NULL, NULL)) {
		ptrace(PTRACE_INTERRUPT, child, NULL, NULL);
		if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
			return WEXITSTATUS(status);
		ptrace(PTRACE_DETACH, child, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
	}
	return waitpid(child, &status, 0) < 0 ? 2 : WEXITSTATUS(status);
}
