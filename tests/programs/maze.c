/* Keeps making new call stacks, recursive ones too. usage: maze SECONDS DEPTH */
#include "burn.h"

static void (*volatile rooms[4])(uint32_t depth);
static uint32_t state = 1;

#define ROOM(name)                                                            \
	KEEP static void name(uint32_t depth)                                 \
	{                                                                     \
		state = state * 1664525 + 1013904223;                         \
		if (depth)                                                    \
			rooms[state >> 30](depth - 1);                        \
		for (volatile uint32_t i = depth ? 0 : __LINE__ * 20; i; i--) \
			;                                                     \
	}

ROOM(north)
ROOM(east)
ROOM(south)
ROOM(west)

int main(int argc, char **argv)
{
	uint32_t depth;

	if (argc != 3)
		return 2;
	depth = (uint32_t)strtoul(argv[2], NULL, 10);
	rooms[0] = north;
	rooms[1] = east;
	rooms[2] = south;
	rooms[3] = west;
	while (thread_seconds() < strtod(argv[1], NULL))
		for (uint32_t i = 0; i < 100; i++)
			north(depth);
	return 0;
}
