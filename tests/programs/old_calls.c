/* Runs a command in which every system call that came after Linux 3.2 fails with ENOSYS. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fail_calls.h"

int main(int argc, char **argv)
{
	if (argc > 1 && fail_calls(BPF_JGT, SYS_process_vm_writev, ENOSYS))
		execvp(argv[1], argv + 1);
	return 99;
}
