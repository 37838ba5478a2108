/* Spends 60, 30 and 10% of its time under C++ names, for targets without a C++ compiler. */
#include <stdlib.h>

#include "burner.h"

void stir(uint32_t turns) __asm__("_ZN6engine5MixerIdE4stirEd");
void pour(uint32_t turns) __asm__("_ZN6engine4pourEd");
void wipe(uint32_t turns) __asm__("_Z4wiped");

BURNER(stir)
BURNER(pour)
BURNER(wipe)

/* The shares are of work, not of time, so an emulator that is held up skews none of them. */
int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	uint32_t random = 1;

	while (rounds--) {
		/* Rounds differ in length, so that they cannot fall into step with the samples. */
		uint32_t unit = 1000000 + (random = random * 1103515245 + 12345) % 1000000;

		stir(6 * unit);
		pour(3 * unit);
		wipe(unit);
	}
	return 0;
}
