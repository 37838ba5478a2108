/* Spins in a function whose code does not show its frame: it leaves only by a signal. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>

static void *volatile next;
static volatile uint32_t sink;

static void leave(int number)
{
	(void)number;
	_Exit(0);
}

/* Only a table of labels leads into the loop, and only a computed jump out of it. */
__attribute__((noinline, noreturn)) static void spin(void)
{
	static void *const labels[] = { &&again, &&other };

	goto *labels[sink];
other:
	sink = 0;
again:
	for (uint32_t i = 0; i < 100000; i++)
		next = labels[sink];
	goto *labels[sink];
}

int main(void)
{
	(void)signal(SIGVTALRM, leave);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
	spin();
}
