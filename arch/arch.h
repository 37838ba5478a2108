/*
 * What differs between CPU families. Every build knows them all, and picks by the file that it
 * reads, never by the host.
 */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "base/reader.h"

/* A stub that jumps through a slot of the global offset table. */
struct plt_stub {
	uint64_t address; /* where it starts */
	uint64_t got; /* the table's address, which some stubs find in a register */
	uint64_t got_section; /* the address of .got, which mold has there instead; 0 if unknown */
	uint64_t slot; /* found by decoding */
	uint32_t size; /* found by decoding */
};

enum relocation_action {
	RELOCATION_SET,
	RELOCATION_ADD,
	RELOCATION_SUBTRACT,
	RELOCATION_IGNORE, /* the place of a thread-local variable */
};

/* What a type of relocation in a debug section does with its symbol and addend. */
struct relocation_kind {
	uint16_t type;
	uint8_t action;
	uint8_t bits; /* of the field; 0 for a ULEB128 */
};

struct arch {
	uint16_t machine; /* e_machine */
	uint8_t address_size;
	bool mode_bit; /* bit 0 of a code address picks the instruction set */
	bool mapping_symbols; /* names such as $x and $d mark kinds of content, not functions */
	bool little_endian_code; /* whatever the order of the data */
	bool fixed_kernel; /* its kernels have no way to move at boot */
	uint8_t plt_alignment;
	uint8_t argument_home; /* bytes of its caller's frame in which a function saves arguments */
	const char *registers; /* as probes name them, in DWARF's order; "%r0-3" stands for four */
	const struct frames *frames; /* NULL if we cannot unwind it */
	const struct relocation_kind *relocations; /* up to one of type 0; or NULL */

	/* True if CODE starts with a stub. NULL where stubs have symbols of their own. */
	bool (*decode_plt)(struct reader code, struct plt_stub *stub);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm, arch_arm64, arch_mips, arch_riscv64,
	arch_powerpc;

/* Never NULL: a family that we do not know gets plain symbols and nothing else. */
const struct arch *arch_of_machine(uint16_t machine);

/* The same by uname's name for it, such as "armv7l". NAME may be NULL. */
const struct arch *arch_of_name(const char *name);

enum {
	REGISTER_NAME_LIMIT = 16
};

/* Writes a probe's name for the register that DWARF calls NUMBER. False if it has none. */
bool arch_register(const struct arch *arch, uint64_t number, char name[REGISTER_NAME_LIMIT]);

#endif
