/*
 * A thread that computes for 30% of its time, sleeps for 50% and waits for a lock for 20%. Prints
 * its pid first, and last the microseconds that the three really took. usage: waiter ROUNDS [MS]
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "burn.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t next_round, locked;
static int64_t round_us, round_start;

static int64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE void sleep_until(int64_t percent)
{
	int64_t time = round_start + round_us * percent / 100;

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ time / 1000000, time % 1000000 * 1000 }, NULL);
}

static void *hold_lock(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	while (!sem_wait(&next_round)) {
		pthread_mutex_lock(&lock);
		sem_post(&locked);
		sleep_until(100);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

KEEP static void compute(void)
{
	while (now_us() < round_start + round_us * 30 / 100)
		for (volatile uint32_t turn = 0; turn < 20000; turn = turn + 1)
			;
}

KEEP static void doze(void)
{
	sleep_until(80);
}

KEEP static void contend(void)
{
	sem_wait(&locked);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
}

int main(int argc, char **argv)
{
	void (*const phases[])(void) = { compute, doze, contend };
	int64_t spent[3] = { 0 };
	pthread_t holder;

	round_us = 1000 * (argc > 2 ? strtol(argv[2], NULL, 10) : 100);
	sem_init(&next_round, 0, 0);
	sem_init(&locked, 0, 0);
	pthread_create(&holder, NULL, hold_lock, NULL);
	announce(getpid());
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10; rounds--;) {
		int64_t last = round_start = now_us();

		sem_post(&next_round);
		for (uint32_t i = 0; i < 3; i++) {
			phases[i]();
			spent[i] -= last;
			spent[i] += last = now_us();
		}
	}
	for (uint32_t i = 0; i < 3; i++)
		announce((long)spent[i]);
	return 0;
}
