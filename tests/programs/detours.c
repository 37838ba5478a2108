/*
 * Reaches in_hot_loop in a way that no tables describe: on a fiber, or on x86-64 through generated
 * code without a frame pointer or through assembly that misleads an analysis; or below a large
 * frame, or very many. Prints its pid.
 * usage: detours fiber|trampoline|zeros|ones|large|deep SECONDS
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

#ifdef __x86_64__
/* Pushes FILLER eight times, and has the callee take all of that off the stack, as V8's code does.
 */
void call_with_arguments(void (*function)(void), long filler);
__asm__(".text\n"
	".type call_with_arguments, @function\n"
	"call_with_arguments:\n"
	"push %rbp; mov %rsp, %rbp\n"
	"mov $8, %ecx\n"
	"1: push %rsi; loop 1b\n"
	"lea drop_arguments(%rip), %rax; call *%rax\n"
	"pop %rbp; ret\n"
	".size call_with_arguments, . - call_with_arguments\n"
	".type drop_arguments, @function\n"
	"drop_arguments:\n"
	"push %rbp; mov %rsp, %rbp; call *%rdi; leave; ret $64\n"
	".size drop_arguments, . - drop_arguments\n");
#else
#define call_with_arguments(function, filler) ((void)(filler), (function)())
#endif

KEEP static void mislead(long filler)
{
	call_with_arguments(in_hot_loop, filler);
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
	else if (!strcmp(argv[1], "zeros") || !strcmp(argv[1], "ones"))
		mislead(argv[1][0] == 'o');
	else if (!strcmp(argv[1], "large"))
		with_large_frame();
	else
		descend(1200);
	return sink != 1;
}
