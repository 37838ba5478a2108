/*
 * usage: patient [SECONDS]
 * Goes round the waits that a stop can end with EINTR, until SIGTERM or the time is up. A child
 * ends each wait, and sends numbered signals and ignored ones meanwhile. Prints how many waits
 * there were, how many failed though no handler ran, and how many signals came, and came wrong.
 * The handler has a stack of its own, so that it leaves no trace near the wait. A wait that is made
 * again with a wrong argument ends the program with status 1.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "burn.h"

enum wait {
	WAIT_EPOLL,
	WAIT_SIGNAL,
	WAIT_SEMAPHORE,
	WAIT_SOCKET,
	WAIT_COUNT
};

enum {
	PATIENCE_SECONDS = 60,
	LONGEST_WORK = 20000 /* turns */
};

static int requests[2], answers[2], poller, semaphore;
static sigset_t awaited;
static volatile sig_atomic_t handled, numbered, misnumbered, is_over;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	handled++;
	if (number != SIGRTMIN)
		is_over = true;
	else
		misnumbered += info->si_value.sival_int != numbered++;
}

static uint32_t random_below(uint32_t limit)
{
	static uint32_t state;

	state = state * 1664525 + 1013904223;
	return (state >> 8) % limit;
}

static KEEP void work(void)
{
	for (volatile uint32_t turns = random_below(LONGEST_WORK); turns;)
		turns = turns - 1;
}

static void serve(pid_t parent)
{
	int32_t sent = 0;

	for (uint8_t wait; read(requests[0], &wait, 1) == 1 && wait < WAIT_COUNT;) {
		work();
		/* On one CPU, the answer could otherwise always be there before the wait began. */
		if (!random_below(8))
			usleep(100);
		if (!random_below(3))
			sigqueue(parent, SIGRTMIN, (union sigval){ .sival_int = sent++ });
		if (!random_below(3))
			kill(parent, SIGWINCH);
		if (wait == WAIT_SIGNAL)
			kill(parent, SIGUSR1);
		else if (wait == WAIT_SEMAPHORE)
			semop(semaphore, &(struct sembuf){ .sem_op = 1 }, 1);
		else
			send(answers[1], &wait, 1, 0);
	}
	send(answers[1], &sent, sizeof(sent), 0);
}

static bool wait_once(uint8_t wait)
{
	struct timespec patience = { .tv_sec = PATIENCE_SECONDS };
	struct epoll_event event;
	uint8_t answer = WAIT_COUNT;

	if (wait == WAIT_SIGNAL)
		return sigtimedwait(&awaited, NULL, &patience) == SIGUSR1;
	if (wait == WAIT_SEMAPHORE)
		return !semtimedop(semaphore, &(struct sembuf){ .sem_op = -1 }, 1, &patience);
	if (wait == WAIT_EPOLL && epoll_wait(poller, &event, 1, PATIENCE_SECONDS * 1000) != 1)
		return false;
	return recv(answers[0], &answer, 1, 0) == 1 && answer == wait;
}

/* Gives how often it was disturbed. */
static uint32_t wait_for(uint8_t wait)
{
	uint32_t disturbed = 0;

	if (write(requests[1], &wait, 1) != 1)
		abort();
	for (;;) {
		sig_atomic_t before = handled;

		errno = 0;
		if (wait_once(wait))
			return disturbed;
		if (errno != EINTR) {
			(void)fprintf(stderr, "wait %d gave a wrong result: errno %d\n", wait,
				      errno);
			exit(1);
		}
		disturbed += handled == before;
	}
}

static bool prepare(void)
{
	static uint8_t other_stack[65536];
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };

	sigfillset(&action.sa_mask);
	sigaddset(&awaited, SIGUSR1);
	poller = epoll_create1(0);
	semaphore = semget(IPC_PRIVATE, 1, 0600);
	return semaphore >= 0 && !pipe(requests) && !socketpair(AF_UNIX, SOCK_DGRAM, 0, answers) &&
	       !setsockopt(answers[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
	       !epoll_ctl(poller, EPOLL_CTL_ADD, answers[0],
			  &(struct epoll_event){ .events = EPOLLIN }) &&
	       !sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) },
			    NULL) &&
	       !sigprocmask(SIG_BLOCK, &awaited, NULL) && !sigaction(SIGRTMIN, &action, NULL) &&
	       !sigaction(SIGTERM, &action, NULL) && !sigaction(SIGALRM, &action, NULL);
}

int main(int argc, char **argv)
{
	uint32_t waits = 0, disturbed = 0;
	int32_t sent = 0;

	if (!prepare())
		return 1;
	if (!fork()) {
		close(requests[1]);
		serve(getppid());
		return 0;
	}
	alarm(argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0);
	announce(getpid());
	for (; !is_over; waits++) {
		work();
		disturbed += wait_for(waits % WAIT_COUNT);
	}
	close(requests[1]);
	while (wait(NULL) < 0 && errno == EINTR)
		continue;
	recv(answers[0], &sent, sizeof(sent), 0);
	semctl(semaphore, 0, IPC_RMID);
	printf("waits %u\ndisturbed %u\nsignals %d\nwrong_signals %d\n", waits, disturbed, sent,
	       misnumbered + abs(sent - numbered));
	return 0;
}
