/*
 * Spins at SCHED_FIFO 50, and may then sleep. Run it only in a guest.
 * usage: hog SECONDS [MICROSECONDS]
 */
#include <sched.h>

#include "burn.h"

KEEP static void hog_the_cpu(double seconds)
{
	burn(seconds);
}

int main(int argc, char **argv)
{
	if (argc < 2 || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }))
		return 1;
	hog_the_cpu(strtod(argv[1], NULL));
	return argc > 2 ? usleep((useconds_t)strtoul(argv[2], NULL, 10)) : 0;
}
