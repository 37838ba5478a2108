/* Splits x86 and x86-64 code into instructions. It knows the length of each, and the sense of few.
 */
#ifndef ARCH_ANALYSE_X86_DECODE_H
#define ARCH_ANALYSE_X86_DECODE_H

#include "arch/analyse/symbolic.h"

enum {
	X86_ESCAPED = 0x100, /* added to an opcode that follows 0x0f */
	X86_OTHER = 0x200, /* stands for all the opcodes of further maps */
	X86_NONE = 0xff /* of a register */
};

/* Registers have the numbers that instructions give them. */
struct x86_instruction {
	uint32_t end; /* the position after it */
	uint32_t opcode;
	uint32_t flow, target; /* of a call, jump or branch to a fixed place */
	uint32_t displacement, immediate;
	uint8_t reg; /* the middle field of its ModRM byte, or the register in its opcode */
	uint8_t rm; /* the other operand, if that is a register */
	uint8_t base; /* or else that operand's base */
	bool has_index, has_target;
	bool is_word; /* its operands have the size of an address */
	bool is_padding, is_untracked; /* the second marks the jump of a switch */
};

/* WORD is 4 or 8. What is no instruction has FLOW_STOP. */
struct x86_instruction x86_decode(const struct code *code, uint32_t position, uint32_t word);

#endif
