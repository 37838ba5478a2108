/* A chain of 900 different functions, below which the stacks vary. usage: ladder SECONDS */
#include "burn.h"

typedef void rung(void);

static rung *rungs[900], *volatile feet[4];
static uint32_t height, state = 1, steps_left;
static double seconds;
static volatile uint32_t sink;

#define FOOT(name)                                                                 \
	KEEP static void name(void)                                                \
	{                                                                          \
		state = state * 1664525 + 1013904223;                              \
		if (--steps_left)                                                  \
			feet[state >> 30]();                                       \
		else                                                               \
			for (volatile uint32_t i = __LINE__ + 20000; i; i = i - 1) \
				;                                                  \
		sink = __LINE__;                                                   \
	}

FOOT(north)
FOOT(east)
FOOT(south)
FOOT(west)

KEEP static void ground(void)
{
	while (thread_seconds() < seconds)
		for (uint32_t i = 0; i < 20; i++) {
			steps_left = 2;
			feet[0]();
		}
}

#define TEN(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7) f(p##8) f(p##9)
#define FIFTY(f, p, a, b, c, d, e) TEN(f, p##a) TEN(f, p##b) TEN(f, p##c) TEN(f, p##d) TEN(f, p##e)
#define HUNDRED(f, p) FIFTY(f, p, 0, 1, 2, 3, 4) FIFTY(f, p, 5, 6, 7, 8, 9)
#define THREE_HUNDRED(f, a, b, c) HUNDRED(f, a) HUNDRED(f, b) HUNDRED(f, c)
#define ALL(f) THREE_HUNDRED(f, 1, 2, 3) THREE_HUNDRED(f, 4, 5, 6) THREE_HUNDRED(f, 7, 8, 9)

#define DEFINE(number)                                       \
	KEEP static void rung##number(void)                  \
	{                                                    \
		(++height < 900 ? rungs[height] : ground)(); \
		sink = number;                               \
	}
#define LIST(number) rung##number,

ALL(DEFINE)

int main(int argc, char **argv)
{
	static rung *const all[] = { ALL(LIST) };

	if (argc != 2)
		return 2;
	seconds = strtod(argv[1], NULL);
	for (uint32_t i = 0; i < 900; i++)
		rungs[i] = all[i];
	feet[0] = north;
	feet[1] = east;
	feet[2] = south;
	feet[3] = west;
	rungs[0]();
	return 0;
}
