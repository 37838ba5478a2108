/* Computes for about a second, and prints the milliseconds of CPU time that it took. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

static volatile uint32_t seed = 1;

int main(void)
{
	clock_t start = clock();
	uint32_t value = seed;

	for (uint32_t turns = 500000000; turns; turns--)
		value = (value ^ value >> 7) * 1664525 + 1;
	seed = value;
	printf("%.3f\n", 1000.0 * (double)(clock() - start) / CLOCKS_PER_SEC);
	return 0;
}
