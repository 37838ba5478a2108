/* Spends 60, 30 and 10% of its time under C++ names, for targets without a C++ compiler. */
#include "burn.h"

void stir(uint32_t turns) __asm__("_ZN6engine5MixerIdE4stirEd");
void pour(uint32_t turns) __asm__("_ZN6engine4pourEd");
void wipe(uint32_t turns) __asm__("_Z4wiped");

static volatile uint32_t sink;

/* The same loop in each, at the same alignment, so that a turn costs the same in all three. */
#define BURNER(name)                                                \
	KEEP __attribute__((aligned(64))) void name(uint32_t turns) \
	{                                                           \
		volatile uint32_t seed = __LINE__;                  \
		uint32_t value = seed;                              \
                                                                    \
		while (turns--)                                     \
			value = (value ^ value >> 7) * 1664525 + 1; \
		sink = value;                                       \
	}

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
