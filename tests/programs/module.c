/* Code for a kernel module that needs no headers: it works in two sections, and has two more. */
#ifndef NAME
#define NAME first
#endif
#ifndef TURNS
#define TURNS 100
#endif
#define JOIN(a, b) a##_##b
#define NAMED(a, b) JOIN(a, b)
#define IN(name) __attribute__((section(name), noinline, aligned(32)))

int NAMED(NAME, early)(int value);
int NAMED(NAME, leave)(int value);
int NAMED(NAME, rare)(int value);
int NAMED(NAME, work)(void);

static volatile int sink;

static inline __attribute__((always_inline)) int stir(int value)
{
	for (int i = 0; i < TURNS; i++)
		sink = sink * 3 + value; /* the hot line */
	return sink;
}

IN(".init.text") int NAMED(NAME, early)(int value)
{
	return stir(value) + stir(value + 1);
}

IN(".exit.text") int NAMED(NAME, leave)(int value)
{
	return stir(value - 1);
}

IN(".text.rare") int NAMED(NAME, rare)(int value)
{
	return stir(value * 5);
}

int NAMED(NAME, work)(void)
{
	NAMED(NAME, rare)(stir(7));
	return 0;
}
