/*
 * Reaches in_hot_loop in a way that no tables describe: on a fiber, or on x86-64 through generated
 * code without a frame pointer; or below a large frame, or very many. Prints its pid.
 * usage: detours fiber|trampoline|large|deep SECONDS
 */
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "burn.h"

static double seconds;
static volatile int sink;

KEEP static void in_hot_loop(void)
{
	burn(seconds);
}

KEEP static void on_fiber(void)
{
	in_hot_loop();
	sink = 1;
}

KEEP static void start_fiber(void)
{
	static char stack[64 << 10];
	ucontext_t fiber, home;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, on_fiber, 0);
	swapcontext(&home, &fiber);
}

KEEP static void call_trampoline(void)
{
	/* push %rbx; call *%rdi; pop %rbx; ret */
	static const uint8_t code[] = { 0x53, 0xff, 0xd7, 0x5b, 0xc3 };
	void (*trampoline)(void (*)(void)) =
		mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(trampoline, code, sizeof(code));
	trampoline(in_hot_loop);
	sink = 1;
}

KEEP static void with_large_frame(void)
{
	volatile char buffer[40 << 10];

	for (size_t i = 0; i < sizeof(buffer); i++)
		buffer[i] = 1;
	in_hot_loop();
	sink = (uint8_t)buffer[0];
}

KEEP static void descend(uint32_t depth)
{
	if (depth)
		descend(depth - 1);
	else
		in_hot_loop();
	sink = 1;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	seconds = strtod(argv[2], NULL);
	announce(getpid());
	if (!strcmp(argv[1], "fiber"))
		start_fiber();
	else if (!strcmp(argv[1], "trampoline"))
		call_trampoline();
	else if (!strcmp(argv[1], "large"))
		with_large_frame();
	else
		descend(1200);
	return sink != 1;
}
