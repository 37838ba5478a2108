/* What the decoders of ARM and Thumb instructions share. A WORD is laid out as in ARM code. */
#ifndef ARCH_ANALYSE_ARM_H
#define ARCH_ANALYSE_ARM_H

#include "arch/analyse/symbolic.h"

enum {
	SP = 13,
	LR,
	PC,
};

/* Bits that loads and stores have in the same place in ARM and in long Thumb instructions. */
enum {
	LOAD = 1 << 20,
	WRITE_BACK = 1 << 21,
	UP = 1 << 23,
	BEFORE = 1 << 24,
};

enum operation {
	OTHER,
	ADD,
	SUBTRACT,
	MOVE
};

HOT_INLINE uint32_t rotate_right(uint32_t value, uint32_t count)
{
	return value >> count | value << (-count & 31);
}

void arm_jump_through(struct executor *executor, uint32_t number);
void arm_transfer(struct executor *executor, uint32_t word, uint32_t data, uint32_t offset);
void arm_transfer_list(struct executor *executor, uint32_t word);

/* Moves the register in bits 12 to 15, and SECOND unless that is the scratch register. */
void arm_transfer_indexed(struct executor *executor, uint32_t word, uint32_t second,
			  uint32_t offset);

/* Only vpush and vpop matter. */
void arm_decode_coprocessor(struct executor *executor, uint32_t word);
void arm_load_literal(struct executor *executor, uint32_t to, uint32_t position);

/* The second operand is in the scratch register. */
void arm_operate(struct executor *executor, enum operation operation, uint32_t to, uint32_t from);

extern const struct instruction_set arm_instructions, thumb_instructions;

#endif
