// Its destructors give its functions personality routines, and so the long forms of unwind tables.
#include "library.h"

namespace
{
volatile unsigned entered;
volatile double weight;

struct Visit {
	__attribute__((always_inline)) Visit()
	{
		entered = entered + 1;
	}
	__attribute__((always_inline)) ~Visit()
	{
		entered = entered - 1;
	}
};

// It keeps a floating-point register across the call.
__attribute__((noinline)) void inner(void (*callback)())
{
	double before = weight;

	callback();
	weight = before + 1;
}

// Its stack is realigned.
__attribute__((noinline)) void outer(void (*callback)())
{
	alignas(64) volatile char aligned[64];
	Visit visit;

	aligned[entered % 64] = 0;
	inner(callback);
}
} // namespace

void library_enter(void (*callback)())
{
	Visit visit;

	outer(callback);
}

unsigned library_leaf(unsigned value)
{
	return value * 40503 >> 3;
}

// Nothing throws, so no board needs a C++ runtime.
#define UNUSED_ROUTINE(name, symbol)                                       \
	__attribute__((visibility("hidden"))) void name() __asm__(symbol); \
	void name()                                                        \
	{                                                                  \
	}

#ifdef __EXCEPTIONS
UNUSED_ROUTINE(personality, "__gxx_personality_v0")
UNUSED_ROUTINE(end_cleanup, "__cxa_end_cleanup")
#endif
