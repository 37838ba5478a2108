/*
 * Work that is hard on a sampler which polls. Each prints its pid first, and last the figures that
 * say what really happened. usage: polled WORK SECONDS
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "burn.h"

enum {
	IDLE_THREADS = 200,
	TRANSFER = 1 << 20
};

static double seconds;
static volatile sig_atomic_t received;

static double wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

KEEP static void first_part(double time)
{
	burn(time);
}

KEEP static void second_part(double time)
{
	burn(time);
}

/* Every 10 ms, the usual interval of polling: two equal parts, then sleep. */
static void periodic(void)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	while (thread_seconds() < seconds) {
		first_part(0.003);
		second_part(0.003);
		next.tv_sec += (next.tv_nsec + 10000000) / 1000000000;
		next.tv_nsec = (next.tv_nsec + 10000000) % 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

/* Two equal parts, of which the second shares its CPU with three other processes. */
static void crowded(void)
{
	pid_t rivals[3];

	first_part(seconds / 2);
	for (uint32_t i = 0; i < 3; i++)
		if (!(rivals[i] = fork()))
			for (;;)
				burn(1);
	second_part(seconds / 2);
	for (uint32_t i = 0; i < 3; i++)
		kill(rivals[i], SIGKILL);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void *work_late(void *unused)
{
	sleep(3);
	second_part(seconds);
	return unused;
}

/* One thread among many idle ones starts to work long after it was made. */
static void latecomer(void)
{
	pthread_t worker, other;

	pthread_create(&worker, NULL, work_late, NULL);
	for (uint32_t i = 0; i < IDLE_THREADS; i++)
		pthread_create(&other, NULL, idle, NULL);
	pthread_join(worker, NULL);
}

KEEP static void ask_kernel(int fd)
{
	static char page[4096];

	for (uint32_t i = 0; i < 100; i++)
		(void)!read(fd, page, sizeof(page));
}

/* It makes no system call, at whose end a crowded CPU would be taken from it. */
KEEP static void compute(void)
{
	for (volatile uint32_t turn = 0; turn < 6000000; turn = turn + 1)
		;
}

static long milliseconds(struct timeval time)
{
	return time.tv_sec * 1000 + time.tv_usec / 1000;
}

/* Gives its user and system time in milliseconds. */
static void mixed(void)
{
	int fd = open("/dev/urandom", O_RDONLY);
	struct rusage usage;

	/* A crowded CPU is taken away at a look at this clock, so there are few. */
	while (thread_seconds() < seconds)
		for (uint32_t i = 0; i < 8; i++) {
			compute();
			ask_kernel(fd);
		}
	getrusage(RUSAGE_SELF, &usage);
	announce(milliseconds(usage.ru_utime));
	announce(milliseconds(usage.ru_stime));
}

/* The same after some brief children, whose time it gives last. */
static void brood(void)
{
	struct rusage usage;

	for (uint32_t i = 0; i < 10; i++) {
		if (!fork()) {
			burn(0.002);
			_exit(0);
		}
		wait(NULL);
	}
	mixed();
	getrusage(RUSAGE_CHILDREN, &usage);
	announce(milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime));
}

/* Gives how many large writes to a pipe were short. */
static void copy_by(double (*clock_seconds)(void))
{
	static char block[TRANSFER];
	long cut = 0;
	int ends[2];

	(void)!pipe(ends);
	if (!fork()) {
		close(ends[1]);
		while (read(ends[0], block, sizeof(block)) > 0)
			;
		_exit(0);
	}
	for (double until = clock_seconds() + seconds; clock_seconds() < until;)
		cut += write(ends[1], block, sizeof(block)) != sizeof(block);
	close(ends[1]);
	wait(NULL);
	announce(cut);
}

static void copier(void)
{
	copy_by(wall_seconds);
}

/* Its SECONDS are of CPU time. */
static void long_copier(void)
{
	copy_by(thread_seconds);
}

static void count_signal(int number)
{
	(void)number;
	received++;
}

/* Spins while a child sends it queued signals. Gives how many were sent, and how many came. */
static void signalled(void)
{
	pid_t parent = getpid();
	int status;

	(void)signal(SIGRTMIN, count_signal);
	if (!fork()) {
		long sent = 0;

		for (double until = wall_seconds() + seconds; wall_seconds() < until; usleep(100))
			sent += !sigqueue(parent, SIGRTMIN, (union sigval){ 0 });
		announce(sent);
		_exit(0);
	}
	while (!waitpid(-1, &status, WNOHANG))
		burn(0.001);
	announce(received);
}

static void *replace_program(void *unused)
{
	second_part(seconds);
	execlp("sh", "sh", "-c", "exit 7", NULL);
	return unused;
}

static void *work_for_ever(void *unused)
{
	first_part(1000);
	return unused;
}

/* A second thread calls exec while the first and a third run. */
static void usurper(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace_program, NULL);
	pthread_create(&thread, NULL, work_for_ever, NULL);
	first_part(1000);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} works[] = { { "periodic", periodic },	     { "crowded", crowded },
		      { "latecomer", latecomer },    { "mixed", mixed },
		      { "copier", copier },	     { "signalled", signalled },
		      { "usurper", usurper },	     { "brood", brood },
		      { "long_copier", long_copier } };

	for (size_t i = 0; argc == 3 && i < sizeof(works) / sizeof(works[0]); i++)
		if (!strcmp(argv[1], works[i].name)) {
			seconds = strtod(argv[2], NULL);
			announce(getpid());
			works[i].run();
			return 0;
		}
	return 2;
}
