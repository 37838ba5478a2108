/*
 * Spends three parts of its time in threads that live 0.6 ms, and one in its first thread. Prints
 * the microseconds that each kind took.
 * usage: brief THREADS
 */
#include <pthread.h>

#include "burn.h"

#define LONGEST_TURN 0.001 /* seconds */

static double in_requests;

/* A guest's clock also runs while its host does other work. Such gaps do not count. */
INLINE double work_for(double seconds)
{
	double before = thread_seconds(), done = 0;

	while (done < seconds) {
		double now;

		for (volatile uint32_t turn = 0; turn < 5000; turn = turn + 1)
			;
		now = thread_seconds();
		done += now - before < LONGEST_TURN ? now - before : LONGEST_TURN;
		before = now;
	}
	return done;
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
