/* Runs a command in which one system call fails. usage: refuse perf|ptrace ERRNO COMMAND... */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fail_calls.h"

int main(int argc, char **argv)
{
	if (argc > 3 &&
	    fail_calls(BPF_JEQ, strcmp(argv[1], "perf") ? SYS_ptrace : SYS_perf_event_open,
		       (uint32_t)strtoul(argv[2], NULL, 10)))
		execvp(argv[3], argv + 3);
	return 99;
}
