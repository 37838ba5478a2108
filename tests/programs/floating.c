/* MIPS16 code cannot reach floating-point registers, so it calls MIPS32 code through a stub. */
#include <time.h>

static volatile double sink;
static volatile int turns;

__attribute__((noipa, nomips16)) double inner(double number)
{
	/* Without an FPU, arithmetic on NUMBER would be the kernel's time. */
	for (int i = 0; i < 2000000; i++)
		turns = i;
	return number;
}

__attribute__((noipa, mips16)) double outer(double number)
{
	return inner(number) / 2;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC)
		sink = outer(1);
	return 0;
}
