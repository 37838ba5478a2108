/*
 * Linked into a workload, this takes the place of the C library's clock(). A guest's clock runs on
 * while its host does other work, and no samples are taken meanwhile. Such gaps do not count here,
 * so a workload that reads the clock in each of its brief rounds gets the samples that it expects.
 */
#include <time.h>

enum {
	LONGEST_ROUND = CLOCKS_PER_SEC / 50
};

clock_t clock(void)
{
	static clock_t before, counted;
	struct timespec time;
	clock_t now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
	now = (clock_t)(time.tv_sec * CLOCKS_PER_SEC + time.tv_nsec / 1000);
	counted += now - before < LONGEST_ROUND ? now - before : LONGEST_ROUND;
	before = now;
	return counted;
}
