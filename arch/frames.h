/* What unwinding needs to know of a CPU family. */
#ifndef ARCH_FRAMES_H
#define ARCH_FRAMES_H

#include "arch/arch.h"
#include "base/frame_rule.h"

/* A segment of a file's instructions, with the address that the linker gave its first byte. */
struct code {
	struct span bytes;
	uint64_t start;
	bool big_endian;
	uint32_t flags; /* the file's e_flags */
	bool is_excerpt; /* of a JIT compiler's code, and so may start anywhere */
	int64_t *reads_left; /* NULL, or counted down for a caller that bounds many analyses */
};

HOT_INLINE void code_count_reads(const struct code *code, uint32_t count)
{
	if (code->reads_left)
		*code->reads_left -= count;
}

/* A reader from ADDRESS on; it has failed if that lies outside. */
static inline struct reader code_reader(const struct code *code, uint64_t address)
{
	struct reader in = reader_of(code->bytes, code->big_endian);

	reader_seek(&in, address - code->start);
	return in;
}

/*
 * Where a function has got to. A return address keeps the bit that picks the instruction set;
 * on ARM, the address at which a task was sampled or interrupted lacks it.
 */
struct code_point {
	uint64_t address;
	bool is_return;
};

/* Fills a zeroed RULE for the code at POINT. False if it cannot. */
typedef bool rule_finder(const struct code *code, struct code_point point, struct frame_rule *rule);

/* The instruction set of the code at a position in a segment, for arch/analyse/sweep.h. */
typedef const struct instruction_set *set_finder(const struct code *code, uint32_t position);

enum {
	SIGINFO_SIZE = 128
};

/*
 * Code that is known by sight: a signal trampoline, or the exit to which a thread's first function
 * returns. Tables often lack these or get them wrong.
 */
struct landmark {
	uint32_t code[2];
	uint8_t size; /* of `code`, from 5 to 8 */
	int8_t other_point; /* from its start, where a task may be as well */
	uint16_t context; /* where a trampoline's saved registers start, from sp; 0 for an exit */
};

/* How the kernel lays out the registers of a task that a signal has interrupted. */
struct signal_context {
	const uint8_t *numbers; /* ours for each slot; NULL where they are the same */
	uint8_t count, slot_size;
	int8_t pc; /* its slot */
};

/* The registers from FIRST to LAST, as a mask. */
#define REGISTERS(first, last) (BIT((last) + 1) - BIT(first))

struct frames {
	uint64_t sampled; /* the registers to ask the kernel for, by its numbers */
	const uint8_t *numbers; /* ours for each of the kernel's; NULL where they are the same */
	uint8_t kernel_count; /* how many the kernel has */
	uint8_t kernel_pc;
	uint8_t sp, fp, link; /* `link` is NO_REGISTER where calls push the return address */
	/*
	 * The registers that rules may depend on, by our numbers: those that a call preserves, and
	 * any that holds a return address or a frame's address for a while. Fewer than SAVED_LIMIT.
	 */
	uint64_t tracked;
	bool signed_returns; /* the top bits of a return address may hold a signature */

	/* A frame record has the caller's fp, return address and sp so many words from fp. */
	bool has_frame_record, record_gives_sp;
	int8_t record_fp, record_return, record_sp;
	bool has_back_chain; /* sp points at the caller's; the return address is a word above it */

	const struct landmark *landmarks; /* up to one of size 0 */
	struct signal_context context;

	/* Each of these may be NULL. */
	rule_finder *analyse; /* any code, from its instructions alone */
	set_finder *instructions_at;
	bool (*follows_call)(const struct code *code, uint64_t return_address);
};

/* Fills a zeroed RULE if POINT is at one of the family's landmarks. */
bool landmark_rule(const struct arch *arch, const struct code *code, struct code_point point,
		   struct frame_rule *rule);

extern const struct frames frames_x86_64, frames_i386, frames_arm, frames_arm64, frames_mips,
	frames_riscv64, frames_powerpc;

#endif
