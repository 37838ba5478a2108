/*
 * Many short-lived processes, or many threads at once, each of which spins a little.
 * It prints its pid once all threads exist. usage: crowd processes|threads COUNT SECONDS_EACH
 */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "burn.h"

enum {
	PROCESSES_AT_ONCE = 16,
	MOST_THREADS = 4096,
	STACK_SIZE = 128 << 10
};

static double seconds;
static pthread_barrier_t gate;

KEEP static void in_member(void)
{
	burn(seconds);
}

static int fork_storm(long count)
{
	int status, failed = 0;

	for (long i = 0; i < count + PROCESSES_AT_ONCE; i++) {
		if (i >= PROCESSES_AT_ONCE)
			failed |= wait(&status) < 0 || status;
		if (i < count && !fork()) {
			in_member();
			_exit(0);
		}
	}
	return failed;
}

static void *run_thread(void *unused)
{
	pthread_barrier_wait(&gate);
	in_member();
	return unused;
}

/* The threads start to spin when stdin ends. */
static int thread_crowd(long count)
{
	static pthread_t threads[MOST_THREADS];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_barrier_init(&gate, NULL, (unsigned int)count + 1);
	for (long i = 0; i < count; i++)
		if (i == MOST_THREADS || pthread_create(&threads[i], &small, run_thread, NULL))
			return 1;
	announce(getpid());
	while (getchar() != EOF)
		;
	pthread_barrier_wait(&gate);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	seconds = strtod(argv[3], NULL);
	return (strcmp(argv[1], "threads") ? fork_storm : thread_crowd)(strtol(argv[2], NULL, 10));
}
