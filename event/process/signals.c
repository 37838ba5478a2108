#include "event/process/signals.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

/* In tenths of a second. The first is longer than it takes to end a command. */
enum {
	STUCK_AFTER = 50,
	ECHOES_FOR = 10
};

static volatile sig_atomic_t stop_request, woken;
static volatile sig_atomic_t fatal_from; /* in tenths of a second since boot; 0 for never */
static void (*on_pipe)(int), (*on_file_size)(int); /* as we were started with them */
static void (*volatile on_child)(void);
static bool caught;

static sig_atomic_t tenths_now(void)
{
	return (sig_atomic_t)(clock_ns(CLOCK_MONOTONIC) / (100 * NS_PER_MS));
}

static void on_signal(int number)
{
	woken = true;
	if (number == SIGCHLD) {
		int saved = errno;

		if (on_child)
			on_child();
		errno = saved;
		return;
	}
	if (!fatal_from) {
		fatal_from = tenths_now() + STUCK_AFTER;
	} else if (tenths_now() >= fatal_from) {
		(void)signal(number, SIG_DFL);
		(void)raise(number);
	}
	stop_request = number;
}

void signals_catch(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART }, hangup;

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGCHLD, &action, NULL);
	/* Under nohup, the user wants the capture to outlive the terminal. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	/* A write that fails must not end us while the command runs. */
	on_pipe = signal(SIGPIPE, SIG_IGN);
	on_file_size = signal(SIGXFSZ, SIG_IGN);
	fatal_from = 0;
	caught = true;
}

void signals_on_child(void (*hook)(void))
{
	on_child = hook;
}

void signals_restore(void)
{
	if (!caught)
		return;
	(void)signal(SIGPIPE, on_pipe);
	(void)signal(SIGXFSZ, on_file_size);
}

void signals_block(sigset_t *usual)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, usual);
}

void signals_wait(struct pollfd *fds, uint32_t count, uint64_t timeout)
{
	struct timespec time = { (time_t)(timeout / NS_PER_SECOND),
				 (long)(timeout % NS_PER_SECOND) };
	sigset_t usual;

	signals_block(&usual);
	fatal_from = 0;
	if (woken)
		time = (struct timespec){ 0 };
	ppoll(fds, count, &time, &usual);
	woken = false;
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

int signals_stop_request(void)
{
	return stop_request;
}

void signals_finish(void)
{
	fatal_from = tenths_now() + ECHOES_FOR;
}
