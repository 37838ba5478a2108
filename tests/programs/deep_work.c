/*
 * Does a fixed amount of work under 30 different frames, or without them, and prints the
 * microseconds it took. usage: deep_work [ROUNDS [shallow]]
 */
#include "burn.h"

enum {
	ROUNDS = 100,
	TURNS = 2000000
};

static volatile uint32_t sink;

static KEEP void level_0(void)
{
	uint32_t value = sink;

	for (uint32_t turns = TURNS; turns; turns--)
		value = (value ^ value >> 7) * 1664525 + 1;
	sink = value;
}

#define LEVEL(name, callee)                 \
	static KEEP void name(void)         \
	{                                   \
		volatile uint32_t room[16]; \
                                            \
		room[0] = sink;             \
		callee();                   \
		sink = room[0];             \
	}
#define FIVE_LEVELS(name, callee) \
	LEVEL(name##a, callee)    \
	LEVEL(name##b, name##a) LEVEL(name##c, name##b) LEVEL(name##d, name##c) LEVEL(name, name##d)

FIVE_LEVELS(level_1, level_0)
FIVE_LEVELS(level_2, level_1)
FIVE_LEVELS(level_3, level_2)
FIVE_LEVELS(level_4, level_3)
FIVE_LEVELS(level_5, level_4)
FIVE_LEVELS(level_6, level_5)

static int64_t now_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int64_t)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

int main(int argc, char **argv)
{
	uint32_t rounds = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : ROUNDS;
	int64_t began = now_us();

	for (uint32_t i = 0; i < rounds; i++)
		(argc > 2 ? level_0 : level_6)();
	announce((long)(now_us() - began));
	return 0;
}
