/* Spends 60, 30 and 10% of its time under C++ names, for targets without a C++ compiler. */
#include "burn.h"

void stir(double seconds) __asm__("_ZN6engine5MixerIdE4stirEd");
void pour(double seconds) __asm__("_ZN6engine4pourEd");
void wipe(double seconds) __asm__("_Z4wiped");

KEEP void stir(double seconds)
{
	burn(0.6 * seconds);
}

KEEP void pour(double seconds)
{
	burn(0.3 * seconds);
}

KEEP void wipe(double seconds)
{
	burn(0.1 * seconds);
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;

	/* In turns, so that an emulator which misses ticks for a while misses them of all three. */
	for (uint32_t round = 0; round < 10; round++) {
		stir(seconds / 10);
		pour(seconds / 10);
		wipe(seconds / 10);
	}
	return 0;
}
