/*
 * usage: chain SECONDS [alternate]
 * Goes down one known chain of calls from main, from a thread and from two signal handlers, which
 * may be on a stack of their own. Only meanwhile is it named "touring".
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "../burn.h"
#include "library.h"

#ifdef __clang__
#define WHOLE KEEP
#else
#define WHOLE __attribute__((noipa))
#endif

#define LONGEST_ROUND 0.002 /* seconds */

enum {
	DEPTH = 4,
	PAGE = 4096
};

static double share;
static void *guarded;
static volatile uint32_t sink;

static WHOLE uint32_t leaf(uint32_t value)
{
	return value * 2654435761U >> 7;
}

static WHOLE int compare(const void *a, const void *b)
{
	uint32_t first = leaf(*(const uint32_t *)a), second = library_leaf(*(const uint32_t *)b);

	sink = first + second;
	return *(const int *)a - *(const int *)b;
}

/* Its frame is too large for a short instruction. */
static WHOLE void sort_some(void)
{
	uint32_t numbers[600];

	for (uint32_t i = 0; i < 6; i++)
		numbers[i] = leaf(sink + i) % 100;
	qsort(numbers, 6, sizeof(*numbers), compare);
	sink = numbers[0];
}

/* Its frame has no fixed size. */
static WHOLE void descend(uint32_t depth) /* NOLINT(misc-no-recursion) */
{
	volatile char room[8 * depth];

	room[0] = 1;
	if (depth > 1)
		descend(depth - 1);
	else
		library_enter(sort_some);
	sink = (uint32_t)room[0];
}

/* A guest's clock also runs while its host does other work. Such gaps do not count. */
static WHOLE void tour(void)
{
	double left = share, before = thread_seconds();

	prctl(PR_SET_NAME, "touring");
	while (left > 0) {
		double now = thread_seconds();

		left -= now - before < LONGEST_ROUND ? now - before : LONGEST_ROUND;
		before = now;
		for (uint32_t i = 0; i < 200; i++)
			descend(DEPTH);
	}
	prctl(PR_SET_NAME, "chain");
	sink = 0;
}

static WHOLE void *in_thread(void *result)
{
	tour();
	return result;
}

static WHOLE void on_signal(int number)
{
	tour();
	sink = (uint32_t)(number + mprotect(guarded, PAGE, PROT_READ));
}

static WHOLE void on_signal_with_info(int number, siginfo_t *info, void *context)
{
	(void)context;
	tour();
	sink = (uint32_t)(number + mprotect(info->si_addr, PAGE, PROT_READ));
}

/* The signal comes at its first instruction, with its caller only in the link register. */
static WHOLE uint32_t fault(const volatile uint32_t *address)
{
	return *address;
}

static WHOLE void provoke(const struct sigaction *action)
{
	sigaction(SIGSEGV, action, NULL);
	guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sink = fault(guarded);
}

int main(int argc, char **argv)
{
	static char other_stack[1 << 16];
	int flags = argc > 2 ? SA_ONSTACK : 0;
	pthread_t thread;

	share = strtod(argv[1], NULL) / 4;
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	tour();
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	provoke(&(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags });
	provoke(&(struct sigaction){ .sa_sigaction = on_signal_with_info,
				     .sa_flags = flags | SA_SIGINFO });
	return 0;
}
