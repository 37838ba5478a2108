/* Hangs in the way that its argument names. It prints its pid once every thread is in place. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

static pthread_mutex_t config, journal, queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static volatile int steps, tids[64], started;

STEP save_config(void)
{
	pthread_mutex_lock(&config);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&journal);
	steps++;
}

STEP flush_log(void)
{
	pthread_mutex_lock(&journal);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&config);
	steps++;
}

STEP wait_job(void)
{
	pthread_mutex_lock(&queue);
	pthread_cond_wait(&job, &queue);
	steps++;
}

static inline __attribute__((always_inline)) void read_byte(int fd)
{
	char byte;

	steps += read(fd, &byte, 1);
}

STEP read_pipe(void)
{
	int ends[2];

	if (!pipe(ends))
		read_byte(ends[0]);
}

STEP take_config(void)
{
	pthread_mutex_lock(&config);
	steps++;
}

STEP wait_events(void)
{
	struct epoll_event event;

	epoll_wait(epoll_create1(0), &event, 1, -1);
	_exit(errno);
}

STEP spin(void)
{
	for (;;)
		steps++;
}

STEP wait_for_child(void)
{
	if (!vfork()) {
		char byte;

		/* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): this keeps the parent in state D. */
		_exit(read(0, &byte, 1));
	}
	steps++;
}

struct role {
	const char *name;
	void (*work)(void);
};

static void *play(void *argument)
{
	const struct role *role = argument;

	pthread_setname_np(pthread_self(), role->name);
	tids[started] = syscall(SYS_gettid);
	started++;
	role->work();
	steps++;
	return NULL;
}

static pthread_t start(const char *name, void (*work)(void))
{
	struct role *role = malloc(sizeof(*role));
	int before = started;
	pthread_t thread;

	*role = (struct role){ name, work };
	pthread_create(&thread, NULL, play, role);
	while (started == before)
		usleep(1000);
	return thread;
}

static int is_running(int tid)
{
	char text[256] = "";
	int fd;

	sprintf(text, "/proc/self/task/%d/stat", tid);
	fd = open(text, O_RDONLY);
	steps += read(fd, text, sizeof(text) - 1);
	close(fd);
	return strstr(text, ") R") != NULL;
}

static void make_mutexes(const char *kind)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	if (!strcmp(kind, "recursive"))
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	if (!strcmp(kind, "errorcheck"))
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	if (!strcmp(kind, "robust"))
		pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	if (!strcmp(kind, "inherit"))
		pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&config, &attributes);
	pthread_mutex_init(&journal, &attributes);
}

int main(int argc, char **argv)
{
	const char *way = argv[1];
	pthread_t last;

	make_mutexes(argc > 2 ? argv[2] : "");
	pthread_barrier_init(&both, NULL, 2);
	if (!strcmp(way, "deadlock")) {
		start("cfg", save_config);
		start("log", flush_log);
		for (int i = 0; i < 3; i++)
			start("pool", wait_job);
		last = start("rx", read_pipe);
	} else if (!strcmp(way, "held")) {
		take_config();
		last = start("waiter", take_config);
	} else if (!strcmp(way, "abandoned")) {
		pthread_join(start("gone", take_config), NULL);
		last = start("waiter", take_config);
	} else {
		last = start(way, !strcmp(way, "spin")	  ? spin
				  : !strcmp(way, "vfork") ? wait_for_child
							  : wait_events);
	}
	if (!strcmp(way, "realtime"))
		pthread_setschedparam(last, SCHED_FIFO, &(struct sched_param){ 5 });
	for (int calm = 0; calm < 3 * started && strcmp(way, "spin"); usleep(1000))
		calm = is_running(tids[calm % started]) ? 0 : calm + 1;
	printf("%d\n", getpid());
	fflush(stdout);
	if (argc > 2 && !strcmp(argv[2], "leaderless"))
		pthread_exit(NULL);
	pthread_join(last, NULL);
	return steps;
}
