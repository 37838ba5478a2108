/* What unwinding needs to know of a CPU family. */
#ifndef ARCH_FRAMES_H
#define ARCH_FRAMES_H

#include "base/frame_rule.h"

/* A segment of a file's instructions, with the address that the linker gave its first byte. */
struct code {
	struct span bytes;
	uint64_t start;
	bool big_endian;
};

/* A reader from ADDRESS on; it has failed if that lies outside. */
static inline struct reader code_reader(const struct code *code, uint64_t address)
{
	struct reader in = reader_of(code->bytes, code->big_endian);

	reader_seek(&in, address - code->start);
	return in;
}

/*
 * Where a function has got to. A return address keeps the bit that picks the instruction set;
 * the address at which a task was sampled or interrupted lacks it.
 */
struct code_point {
	uint64_t address;
	bool is_return;
};

/* Fills a zeroed RULE for the code at POINT. False if it cannot. */
typedef bool rule_finder(const struct code *code, struct code_point point, struct frame_rule *rule);

struct frames {
	uint64_t sampled; /* the registers to ask the kernel for, by its numbers */
	const uint8_t *numbers; /* ours for each of the kernel's; NULL where they are the same */
	uint8_t kernel_count; /* how many the kernel has */
	uint8_t kernel_pc;
	uint8_t sp, fp, link; /* `link` is NO_REGISTER where calls push the return address */
	uint64_t tracked; /* the registers that rules may depend on; fewer than SAVED_LIMIT */
	bool signed_returns; /* the top bits of a return address may hold a signature */

	/* A frame record: where the caller's fp, the return address and its sp lie, in words from
	 * fp. */
	bool has_frame_record, record_gives_sp;
	int8_t record_fp, record_return, record_sp;

	/* Each of these may be NULL. */
	rule_finder
		*recognize; /* signal trampolines and the roots of threads; asked before tables */
	rule_finder *analyse; /* any code, from its instructions alone */
	bool (*follows_call)(const struct code *code, uint64_t return_address);
};

extern const struct frames frames_x86_64, frames_i386, frames_arm, frames_arm64, frames_mips,
	frames_riscv64, frames_powerpc;

#endif
