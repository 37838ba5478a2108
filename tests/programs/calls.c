/* Calls a function, and the kernel, a known number of times with known values. */
#include <fcntl.h>

#define KEEP __attribute__((noinline))

typedef struct {
	short x, y;
} spot;

struct thing {
	char name[8];
	unsigned low : 3, middle : 9, high : 4;
	union {
		int whole;
		char bytes[4];
	};
	spot spots[3];
	int grid[2][3];
	struct thing *next;
};

int total;
struct thing last = { "last", .whole = -7 };
struct thing first = { "first", 5, 300, 9, { 42 }, .spots[2].y = -3, .grid[1][2] = 12, &last };

KEEP int take(int number, const char *word, struct thing *thing, int d, int e, int f, int g, int h,
	      int ninth)
{
	total += number + *word + thing->whole + d + e + f + g + h + ninth;
	return 2 * number;
}

static inline __attribute__((always_inline)) void shadow(int number)
{
	total ^= number;
}

KEEP void constants(void)
{
	int step = -300;

	first.whole += openat(step, "", 0) + 1;
	step = total;
	total = step + openat(step, "", 0);
}

KEEP void shadowed(int number)
{
	int unused = total; /* NOLINT(*DeadStores): it is to be optimised out */

	shadow(number + 1);
}

KEEP int halved(int turn)
{
	int half = turn / 2;

	return half + openat(1000 + turn, "no-such", O_RDONLY); /* the line */
}

int main(void)
{
	int (*volatile call)(int, const char *, struct thing *, int, int, int, int, int, int) =
		take;

	for (int i = 0; i < 25; i++) {
		call(i - 5, i % 2 ? "odd" : "even", &first, 4, 5, 6, 7, 8, 100 + i);
		shadowed(i);
		halved(i);
	}
	return 0;
}
