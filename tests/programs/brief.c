/*
 * Spends three parts of its time in threads that live 0.6 ms, and one in its first thread. Prints
 * the microseconds that each kind took.
 * usage: brief THREADS
 */
#include <pthread.h>

#include "burn.h"

static double in_requests;

INLINE double work_for(double seconds)
{
	double start = thread_seconds(), now;

	while ((now = thread_seconds()) < start + seconds)
		for (volatile uint32_t turn = 0; turn < 5000; turn = turn + 1)
			;
	return now - start;
}

KEEP static void *request(void *unused)
{
	in_requests += work_for(0.0006);
	return unused;
}

KEEP static double housekeeping(double seconds)
{
	return work_for(seconds);
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	double in_housekeeping;

	for (long i = 0; i < count; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, request, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	in_housekeeping = housekeeping(in_requests / 3);
	(void)fprintf(stderr, "took %.0f %.0f\n", in_requests * 1e6, in_housekeeping * 1e6);
	return 0;
}
