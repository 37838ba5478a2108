/*
 * Four threads take turns at one lock while forty wait for work that never comes. None has a name
 * of its own. usage: contended TURNS
 */
#include <pthread.h>

#include "burn.h"

enum {
	WORKERS = 4,
	IDLERS = 40
};

static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER, queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t gate;
static long turns;

KEEP static void await_job(void)
{
	pthread_mutex_lock(&queue);
	pthread_barrier_wait(&gate);
	pthread_cond_wait(&work, &queue);
	pthread_mutex_unlock(&queue);
}

KEEP static void *idle(void *unused)
{
	await_job();
	return unused;
}

KEEP static void update_books(void)
{
	pthread_mutex_lock(&books);
	usleep(10000);
	pthread_mutex_unlock(&books);
}

KEEP static void *serve(void *unused)
{
	for (long turn = 0; turn < turns; turn++) {
		update_books();
		usleep(1000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[WORKERS];

	turns = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
	pthread_barrier_init(&gate, NULL, 2);
	for (uint32_t i = 0; i < IDLERS; i++) {
		pthread_create(threads, NULL, idle, NULL);
		pthread_barrier_wait(&gate);
	}
	for (uint32_t i = 0; i < WORKERS; i++)
		pthread_create(&threads[i], NULL, serve, NULL);
	for (uint32_t i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
