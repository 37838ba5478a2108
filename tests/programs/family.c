/*
 * Spins in its first thread, in a second one called "worker" whose id it prints, and perhaps in a
 * forked child. usage: family SECONDS [fork]
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "burn.h"

static double seconds;

KEEP static void in_parent(void)
{
	burn(seconds);
}

KEEP static void in_child(void)
{
	burn(seconds);
}

KEEP static void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	announce(syscall(SYS_gettid));
	burn(seconds);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	seconds = strtod(argv[1], NULL);
	if (argc > 2 && !fork()) {
		in_child();
		return 0;
	}
	if (pthread_create(&thread, NULL, in_thread, NULL))
		return 1;
	in_parent();
	wait(NULL);
	return pthread_join(thread, NULL);
}
