/* Functions that share a program's time in proportion to the turns that each is given. */
#ifndef TESTS_PROGRAMS_BURNER_H
#define TESTS_PROGRAMS_BURNER_H

#include <stdint.h>

static volatile uint32_t sink;

/*
 * Defines a function that has been declared. Each has the same loop at the same alignment, so that
 * a turn costs the same in all.
 */
#define BURNER(name)                                                     \
	__attribute__((noinline, aligned(64))) void name(uint32_t turns) \
	{                                                                \
		volatile uint32_t seed = __LINE__;                       \
		uint32_t value = seed;                                   \
                                                                         \
		while (turns--)                                          \
			value = (value ^ value >> 7) * 1664525 + 1;      \
		sink = value;                                            \
	}

#endif
