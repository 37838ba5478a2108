/* What the workloads share: a hot loop, and a way to tell a test that they have started. */
#ifndef TESTS_PROGRAMS_BURN_H
#define TESTS_PROGRAMS_BURN_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

INLINE double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Repeats the next statement for so much of this thread's CPU time, whatever the machine's load. */
#define FOR_SECONDS(seconds)                                                         \
	for (double until = thread_seconds() + (seconds); thread_seconds() < until;) \
		for (volatile uint32_t turn = 0; turn < 100000; turn = turn + 1)

/* Spends the time in the function that calls it. */
INLINE void burn(double seconds)
{
	FOR_SECONDS(seconds)
	__asm__ volatile("");
}

/* Prints a line for a test to wait for. */
INLINE void announce(long number)
{
	(void)dprintf(STDOUT_FILENO, "%ld\n", number);
}

#endif
