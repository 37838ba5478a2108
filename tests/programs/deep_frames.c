/*
 * Spins under frames that together are far larger than a copy of the stack.
 * usage: deep_frames [DEPTH]
 */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		sink++;
}

__attribute__((noinline)) static void descend(int depth)
{
	volatile char room[4096];

	room[0] = 1;
	if (depth > 1)
		descend(depth - 1);
	else
		spin();
	sink += (unsigned long)room[0];
}

int main(int argc, char **argv)
{
	int depth = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20;

	while (clock() < CLOCKS_PER_SEC / 5)
		descend(depth);
	return 0;
}
