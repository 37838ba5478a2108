#include "unwind/goroutine.h"

#include "elf/go/go.h"

/* The words that a goroutine's record starts with, in every release. */
enum {
	G_STACK_LOW,
	G_STACK_HIGH,
	G_THREAD = 6,
	G_SAVED_SP,
	G_SAVED_PC,
	G_SELF,
	G_WORDS
};

/* Other places differ between releases and CPUs, so they are searched. */
enum {
	THREAD_WORDS = 64, /* of a thread's record, among which its goroutine is */
	C_CALL_WORDS = 8, /* of the frame of asmcgocall */
	DEPTH_SLACK = 32 /* bytes between the depth that it notes and the saved stack pointer */
};

struct memory {
	const struct cursor *cursor;
	memory_viewer *view;
	void *context;
};

/* Zeros for what cannot be read. */
static void read_words(const struct memory *memory, uint64_t address, uint64_t *words,
		       uint32_t count)
{
	uint8_t size = memory->cursor->arch->address_size;
	struct span bytes = { 0 };
	struct reader in;

	if (address && address % size == 0)
		bytes = memory->view(memory->context, address);
	in = reader_of(bytes, memory->cursor->state->big_endian);
	for (uint32_t i = 0; i < count; i++)
		words[i] = read_sized(&in, size);
}

/* True if ADDRESS is that of a goroutine that has a thread, and has saved its place. */
static bool read_goroutine(const struct memory *memory, uint64_t address, uint64_t g[G_WORDS])
{
	read_words(memory, address, g, G_WORDS);
	return g[G_SELF] == address && g[G_THREAD] && g[G_SAVED_PC] &&
	       g[G_SAVED_SP] > g[G_STACK_LOW] && g[G_SAVED_SP] < g[G_STACK_HIGH];
}

static bool is_depth(const uint64_t g[G_WORDS], uint64_t word)
{
	return word - (g[G_STACK_HIGH] - g[G_SAVED_SP]) + DEPTH_SLACK <= 2ULL * DEPTH_SLACK;
}

/* asmcgocall keeps the goroutine in its frame, next to the depth of that one's stack. */
static bool find_c_caller(const struct memory *memory, uint64_t g[G_WORDS])
{
	const struct cursor *cursor = memory->cursor;
	uint64_t frame[C_CALL_WORDS];

	if (!(cursor->known & BIT(cursor->arch->frames->sp)))
		return false;
	read_words(memory, cursor->values[cursor->arch->frames->sp], frame, C_CALL_WORDS);
	for (uint32_t i = 0; i + 1 < C_CALL_WORDS; i++)
		if (frame[i] && frame[i + 1] &&
		    read_goroutine(memory, MAX(frame[i], frame[i + 1]), g) &&
		    is_depth(g, MIN(frame[i], frame[i + 1])))
			return true;
	return false;
}

/* Where Go keeps the running goroutine; i386 has it in thread-local storage. */
static uint32_t own_register(const struct arch *arch)
{
	return arch == &arch_x86_64    ? 14
	       : arch == &arch_arm     ? 10
	       : arch == &arch_arm64   ? 28
	       : arch == &arch_mips    ? 30
	       : arch == &arch_riscv64 ? 27
				       : NO_REGISTER;
}

/* The runtime's stack has a record like a goroutine's, with which its thread's record starts. */
static bool find_waiting(const struct memory *memory, uint64_t g[G_WORDS])
{
	const struct cursor *cursor = memory->cursor;
	uint32_t number = own_register(cursor->arch);
	uint64_t words[THREAD_WORDS], own, thread;

	if (!(cursor->known & BIT(number)))
		return false;
	own = cursor->values[number];
	read_words(memory, own, g, G_WORDS);
	thread = g[G_THREAD];
	read_words(memory, thread, words, THREAD_WORDS);
	for (uint32_t i = 1; words[0] == own && i < THREAD_WORDS; i++)
		if (words[i] != own && read_goroutine(memory, words[i], g) && g[G_THREAD] == thread)
			return true;
	return false;
}

bool goroutine_resume(struct cursor *cursor, memory_viewer *view, void *context)
{
	struct memory memory = { cursor, view, context };
	uint8_t sp = cursor->arch->frames->sp;
	uint64_t g[G_WORDS];

	if (!(cursor->go_caller == GO_ON_C_CALLER && find_c_caller(&memory, g)) &&
	    !(cursor->go_caller == GO_ON_GOROUTINE && find_waiting(&memory, g)))
		return false;
	cursor->values[sp] = cursor->floor = g[G_SAVED_SP];
	cursor->known = BIT(sp);
	cursor->point = (struct code_point){ g[G_SAVED_PC], false };
	cursor->is_guess = cursor->is_level = false;
	return true;
}
