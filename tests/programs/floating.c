/* MIPS16 code cannot reach floating-point registers, so it calls MIPS32 code through a stub. */
#include <time.h>

static volatile double sink;

__attribute__((noipa, nomips16)) double inner(double number)
{
	for (int i = 0; i < 200000; i++)
		sink += number;
	return sink;
}

__attribute__((noipa, mips16)) double outer(double number)
{
	return inner(number) / 2;
}

int main(void)
{
	while (clock() < 2 * CLOCKS_PER_SEC)
		sink = outer(1);
	return 0;
}
