/*
 * Reaches log_line by a random chain of calls each time, and spends its time in what that calls.
 * usage: one_caller SECONDS DEPTH
 */
#include "burn.h"

static volatile uint32_t sink;
static uint32_t state = 1;

KEEP static void copy_text(void)
{
	for (uint32_t i = 0; i < 5000; i++)
		sink = sink + 1;
}

KEEP static void log_line(void)
{
	copy_text();
	sink = 0;
}

static void (*pick(void))(long);

#define WAY(number)                               \
	KEEP static void way_##number(long depth) \
	{                                         \
		if (depth)                        \
			pick()(depth - 1);        \
		else                              \
			log_line();               \
		sink = number;                    \
	}

WAY(0)
WAY(1)
WAY(2)
WAY(3)
WAY(4)
WAY(5)
WAY(6)
WAY(7)

/* One way is so rare that it is in only some of the stacks. */
static void (*pick(void))(long)
{
	static void (*const ways[])(long) = { way_0, way_1, way_2, way_3, way_4, way_5, way_6 };

	state = state * 1664525 + 1013904223;
	return state >> 24 ? ways[(state >> 8) % 7] : way_7;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	for (double until = thread_seconds() + strtod(argv[1], NULL); thread_seconds() < until;)
		for (uint32_t i = 0; i < 100; i++)
			pick()(strtol(argv[2], NULL, 10));
	return 0;
}
