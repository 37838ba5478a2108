/*
 * Computes for half a second, and prints how long that took, over how long it would have taken
 * undisturbed. A CPU's speed drifts by more than sampling costs, so each round of 10 ms is held
 * against its own median step, which is too short for an interrupt. The median round counts.
 * usage: fixed_work [IDLE_THREADS]
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	ROUNDS = 51,
	STEPS = 501,
	TURNS = 10000
};

static volatile uint32_t seed = 1;

static int compare(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

static double median(double *values, uint32_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return values[count / 2];
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_round(void)
{
	double steps[STEPS], start = now(), last = start;

	for (uint32_t i = 0; i < STEPS; i++) {
		uint32_t value = seed;

		for (uint32_t turns = TURNS; turns; turns--)
			value = (value ^ value >> 7) * 1664525 + 1;
		seed = value;
		steps[i] = now() - last;
		last += steps[i];
	}
	return (last - start) / (STEPS * median(steps, STEPS));
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	double rounds[ROUNDS];
	pthread_t thread;

	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left--;)
		pthread_create(&thread, NULL, idle, NULL);
	for (uint32_t i = 0; i < ROUNDS; i++)
		rounds[i] = time_round();
	printf("%.5f\n", median(rounds, ROUNDS));
	return 0;
}
