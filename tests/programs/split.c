/* Splits its CPU time 60/30/10 between three functions. usage: split [SECONDS [STOPS]] */
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "burner.h"

static void sixty(uint32_t turns);
static void thirty(uint32_t turns);
static void ten(uint32_t turns);

BURNER(sixty)
BURNER(thirty)
BURNER(ten)

/* A program that only computes gives up the CPU of its own accord only when it is stopped. */
static long stops_so_far(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	long stops = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	uint32_t random = 1;

	while ((double)clock() < seconds * CLOCKS_PER_SEC || (stops && stops_so_far() < stops)) {
		/* Rounds differ in length, so that they cannot fall into step with the samples. */
		uint32_t unit = 100000 + (random = random * 1103515245 + 12345) % 100000;

		sixty(6 * unit);
		thirty(3 * unit);
		ten(unit);
	}
	return 0;
}
