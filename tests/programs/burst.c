/* Holds its CPU at SCHED_FIFO 50 for 20 ms, and no longer. Run it only in a guest. */
#include <sched.h>

#include "burn.h"

KEEP static void hog_the_cpu(void)
{
	for (double until = thread_seconds() + 0.02; thread_seconds() < until;)
		for (volatile uint32_t turn = 0; turn < 5000; turn = turn + 1)
			;
}

int main(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		return 1;
	hog_the_cpu();
	return sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
}
