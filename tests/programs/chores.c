/*
 * usage: chores CHORE SECONDS...
 * Does each chore in turn for so long, by the wall clock. Together they are a router's day. Only
 * for a guest: one takes a real-time priority, and two send to ports on its loopback.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <termios.h>

#include "burn.h"

enum {
	RANK = 10,
	BURST = 2000, /* packets */
	DNS_PORT = 53,
	OWN_PORT = 5000
};

static int64_t end_ms;
static char buffer[1024];

static int64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void must(int has_worked)
{
	if (has_worked)
		return;
	perror("chores");
	exit(1);
}

static KEEP void count_to(uint32_t limit)
{
	for (volatile uint32_t turn = 0; turn < limit;)
		turn = turn + 1;
}

static KEEP void compute(void)
{
	while (now_ms() < end_ms)
		count_to(200000);
}

static KEEP void rest(void)
{
	while (now_ms() < end_ms)
		usleep(100000);
	(void)fprintf(stderr, "overslept %d ms\n", (int)(now_ms() - end_ms));
}

static int connect_to(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	must(port != OWN_PORT || !bind(fd, (struct sockaddr *)&address, sizeof(address)));
	must(!connect(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

/*
 * The loopback delivers in a softirq. Under QEMU a tick that is due comes when the clock is read,
 * so a look at it for each packet would draw nearly all ticks into user code.
 */
static void packets(void)
{
	for (int fd = connect_to(OWN_PORT); now_ms() < end_ms;)
		for (uint32_t i = 0; i < BURST; i++)
			must(send(fd, buffer, sizeof(buffer), 0) > 0 &&
			     recv(fd, buffer, sizeof(buffer), 0) > 0);
}

/* Asks for the text record of router.lan. */
static void queries(void)
{
	static const char query[] = "id\1\0\0\1\0\0\0\0\0\0\6router\3lan\0\0\20\0\1";

	for (int fd = connect_to(DNS_PORT); now_ms() < end_ms;)
		must(send(fd, query, sizeof(query) - 1, 0) > 0 &&
		     recv(fd, buffer, sizeof(buffer), 0) > 0);
}

/* A kernel thread moves the bytes from one side of a terminal to the other. */
static void typing(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY), slave;
	struct termios modes;

	must(master >= 0 && !unlockpt(master));
	slave = open(ptsname(master), O_RDWR | O_NOCTTY);
	must(!tcgetattr(slave, &modes));
	modes.c_lflag &= ~(tcflag_t)ECHO;
	must(!tcsetattr(slave, TCSANOW, &modes));
	memset(buffer, 'x', sizeof(buffer) - 1);
	buffer[sizeof(buffer) - 1] = '\n';
	while (now_ms() < end_ms)
		must(write(master, buffer, sizeof(buffer)) > 0 &&
		     read(slave, buffer, sizeof(buffer)) > 0);
}

/* Prints the milliseconds of CPU time that its children used. */
static void forking(void)
{
	struct tms used;

	while (now_ms() < end_ms) {
		if (!fork()) {
			prctl(PR_SET_NAME, "brief");
			count_to(50000);
			_exit(0);
		}
		wait(NULL);
	}
	times(&used);
	announce((used.tms_cutime + used.tms_cstime) * 1000 / sysconf(_SC_CLK_TCK));
}

/* It leaves time for tasks that it outranks. musl's sched_setscheduler() is a stub. */
static KEEP void realtime(void)
{
	must(!syscall(SYS_sched_setscheduler, 0, SCHED_FIFO,
		      &(struct sched_param){ .sched_priority = RANK }));
	while (now_ms() < end_ms) {
		for (int64_t until = now_ms() + 30; now_ms() < until;)
			count_to(200000);
		usleep(50000);
	}
}

static int rest_and_exit(void *unused)
{
	(void)unused;
	rest();
	return 0;
}

static void *keep_computing(void *result)
{
	compute();
	return result;
}

/* The first thread is in state D until its child ends, while a second computes. */
static KEEP void stuck(void)
{
	static _Alignas(16) char stack[1 << 14];
	pthread_t thread;

	must(!pthread_create(&thread, NULL, keep_computing, NULL));
	must(clone(rest_and_exit, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL) > 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} chores[] = { { "compute", compute },	 { "rest", rest },     { "packets", packets },
		       { "queries", queries },	 { "typing", typing }, { "forking", forking },
		       { "realtime", realtime }, { "stuck", stuck } };

	for (int i = 1; i + 1 < argc; i += 2) {
		end_ms = now_ms() + 1000 * (int64_t)strtoul(argv[i + 1], NULL, 10);
		for (size_t j = 0; j < sizeof(chores) / sizeof(*chores); j++)
			if (!strcmp(argv[i], chores[j].name))
				chores[j].run();
	}
	return 0;
}
