/*
 * Two processes at SCHED_FIFO 60 that wake each other in turn. Run it only in a guest.
 * usage: rally ROUNDS
 */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int there[2], back[2], is_child;
	char ball = 0;

	if (argc < 2 || pipe(there) || pipe(back) ||
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 60 }))
		return 1;
	is_child = !fork();
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (write((is_child ? back : there)[1], &ball, 1) != 1 ||
		    read((is_child ? there : back)[0], &ball, 1) != 1)
			return 1;
	return 0;
}
