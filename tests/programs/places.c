/* Spends time in code that is awkward to name. usage: places plt|vdso|signal|alias|jit SECONDS */
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

static double seconds;

KEEP static void in_plt(void)
{
	FOR_SECONDS(seconds)
	{
		(void)!labs(1);
		(void)!labs(2);
		(void)!labs(3);
	}
}

KEEP static void in_vdso(void)
{
	struct timespec now;

	FOR_SECONDS(seconds)
	{
		clock_gettime(CLOCK_MONOTONIC, &now);
		clock_getres(CLOCK_MONOTONIC, &now);
	}
}

KEEP static void in_handler(int number)
{
	(void)number;
	burn(seconds);
}

KEEP static void local_name(void)
{
	burn(seconds);
}

void public_name(void) __attribute__((alias("local_name")));
void weak_name(void) __attribute__((weak, alias("local_name")));
void reserved_name(void) __asm__("__reserved_name") __attribute__((alias("local_name")));

/* Needs no relocation, so that a copy of it runs anywhere. */
KEEP __attribute__((aligned(256))) static void count_down(void)
{
	for (volatile uint32_t turn = 1000; turn; turn--)
		;
}

/* Copies code to anonymous memory, and prints the line that a perf map would have for it. */
static int in_jit(void)
{
	char *code = mmap(NULL, 256, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, (void *)count_down, 256);
	__builtin___clear_cache(code, code + 256);
	(void)dprintf(STDOUT_FILENO, "%lx 100 LazyCompile:*hot app.js:7\n", (unsigned long)code);
	while (thread_seconds() < seconds)
		for (uint32_t i = 0; i < 200; i++)
			((void (*)(void))code)();
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	seconds = strtod(argv[2], NULL);
	if (!strcmp(argv[1], "jit"))
		return in_jit();
	if (!strcmp(argv[1], "signal"))
		return signal(SIGUSR1, in_handler) == SIG_ERR || raise(SIGUSR1);
	if (!strcmp(argv[1], "plt"))
		in_plt();
	else if (!strcmp(argv[1], "vdso"))
		in_vdso();
	else
		public_name();
	return 0;
}
