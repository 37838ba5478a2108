/* Crashes in the way that its argument names, or lives through what must not look like a crash. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void

enum {
	WAIT_MS = 400
};

static void (*volatile callback)(void);
static int *volatile nowhere = (int *)0x10;
static volatile int steps, zero;
static sigjmp_buf recovery;
static char **words;

STEP null_call(void)
{
	callback();
	steps++;
}

STEP store(void)
{
	*nowhere = 1;
}

STEP overflow(void)
{
	volatile char room[200];

	room[0] = 1;
	if (!zero)
		overflow();
	steps += room[0];
}

STEP give_up(void)
{
	if (!zero)
		abort();
	steps++;
}

STEP bus(void)
{
	steps = *(volatile int *)mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
}

STEP divide(void)
{
	steps = 1000 / zero;
	/* Not every CPU traps. */
	raise(SIGFPE);
	steps++;
}

static void *work(void *argument)
{
	if (argument)
		store();
	steps++;
	return NULL;
}

STEP thread(void)
{
	pthread_t other;

	for (int i = 0; i <= 20; i++) {
		pthread_create(&other, NULL, work, i == 20 ? &other : NULL);
		pthread_join(other, NULL);
	}
}

static void *replace(void *argument)
{
	execl(words[0], words[0], "thread", NULL);
	return argument;
}

STEP exec(void)
{
	pthread_t other;

	pthread_create(&other, NULL, replace, NULL);
	pthread_join(other, NULL);
}

static void on_fault(int number)
{
	if (!strcmp(words[1], "handled"))
		siglongjmp(recovery, number);
	give_up();
	steps++;
}

STEP handler(void)
{
	stack_t other = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_ONSTACK };

	sigaltstack(&other, NULL);
	sigaction(SIGSEGV, &action, NULL);
	if (sigsetjmp(recovery, 1))
		exit(7);
	null_call();
	steps++;
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec % 100000 * 1000 + now.tv_nsec / 1000000;
}

/* Prints each wait's result, errno and length, while a signal that it ignores keeps coming. */
STEP ignored(void)
{
	struct timeval limit = { 0, WAIT_MS * 1000 };
	int events = epoll_create1(0), ends[2], parent = getpid();
	struct epoll_event event;
	sigset_t set;

	if (!fork()) {
		while (getppid() == parent && !kill(parent, SIGWINCH))
			usleep(30000);
		_exit(0);
	}
	socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	for (int i = 0; i < 3; i++) {
		long began = now_ms();
		int result = i == 0   ? epoll_wait(events, &event, 1, WAIT_MS)
			     : i == 1 ? sigtimedwait(&set, NULL,
						     &(struct timespec){ 0, WAIT_MS * 1000000 })
				      : recv(ends[0], &event, 1, 0);

		printf("%d %d %ld\n", result, result ? errno : 0, now_ms() - began);
	}
	exit(0);
}

static const struct {
	const char *name;
	void (*act)(void);
} ways[] = { { "null", null_call },  { "store", store },    { "overflow", overflow },
	     { "abort", give_up },   { "bus", bus },	    { "divide", divide },
	     { "thread", thread },   { "exec", exec },	    { "handler", handler },
	     { "handled", handler }, { "ignored", ignored } };

int main(int argc, char **argv)
{
	words = argv;
	if (argc > 2) {
		printf("%d\n", getpid());
		fflush(stdout);
		getchar();
	}
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(argv[1], ways[i].name))
			ways[i].act();
	return 1;
}
