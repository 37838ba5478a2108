/*
 * Runs machine code on symbols in place of numbers, to learn what it does to the stack. A decoder
 * for each instruction set reduces an instruction to its flow and a few calls of the functions
 * here. It need not know every instruction: compilers use few to build and leave a frame.
 */
#ifndef ARCH_ANALYSE_SYMBOLIC_H
#define ARCH_ANALYSE_SYMBOLIC_H

#include "arch/frames.h"

/* Registers that no CPU has, and the bases of values that come from no register. */
enum {
	SYMBOLIC_SCRATCH = 32,
	SYMBOLIC_ZERO,
	SYMBOLIC_UNKNOWN,
	SYMBOLIC_REGISTERS,
	SYMBOLIC_CALLED = SYMBOLIC_REGISTERS, /* what a call leaves in the link register */
	SYMBOLIC_SUM, /* of two unknowns, as is the address of a case of a switch */
};

/* What register `base` held when the execution began, plus `offset`; or the word stored there. */
struct value {
	uint32_t offset;
	uint16_t base, is_loaded;
};

/* The state at the end of one way through the code. Positions count from the segment's start. */
struct code_path {
	uint32_t position;
	uint8_t holds; /* the condition that is taken to be true */
	uint8_t if_then; /* Thumb's ITSTATE */
	uint8_t slot_count;
	struct value values[SYMBOLIC_REGISTERS];
	struct slot {
		struct value address, value;
	} slots[20]; /* the stack's words that may hold the caller's registers */
};

enum flow {
	FLOW_NEXT,
	FLOW_BRANCH, /* to `target`, or on */
	FLOW_JUMP, /* to `target` */
	FLOW_CALL,
	FLOW_RETURN, /* or a tail call; the caller's address is in register `through` */
	FLOW_TABLE, /* within the function; `target` is one of the cases, or 0 */
	FLOW_INDIRECT, /* one of the last two, by register `through` */
	FLOW_STOP, /* a trap, or no instruction */
};

/* As on ARM, the lowest bit of a condition negates it. */
enum {
	ALWAYS = 14
};

/* Constants among the code: SIZE bytes, or a table of cases whose entries have that size. */
struct inline_data {
	uint32_t position;
	uint16_t size;
	uint16_t scale; /* of an entry, which counts from the table's start; 0 if it is no table */
};

struct executor {
	const struct code *code;
	const struct instruction_set *set;

	/* Of the latest instruction. If its condition fails, it has neither flow nor effects. */
	uint32_t flow, condition, through, target;
	bool stored_link, is_padding;
	struct inline_data data; /* that it refers to */

	struct code_path path;
};

struct instruction_set {
	/* Applies the instruction at the path's position, and moves past it. */
	void (*decode)(struct executor *executor);
	/* Whether what seems a prologue, or to follow a call, is data. May be NULL. */
	bool (*is_data)(const struct code *code, uint32_t position);
	uint32_t kept; /* the registers that a function must preserve */
	uint8_t sp, fp, link;
	uint8_t alignment, stack_alignment;
	bool finds_cases; /* of every switch, so a jump without a target is no sign of a leaf */
};

/* WIDTH bits of WORD, from bit LOW up. */
HOT_INLINE uint32_t field(uint32_t word, uint32_t low, uint32_t width)
{
	return word >> low & ((1U << width) - 1);
}

HOT_INLINE uint32_t signed_field(uint32_t word, uint32_t low, uint32_t width)
{
	return (uint32_t)((int32_t)(word << (32 - low - width)) >> (32 - width));
}

HOT_INLINE bool same_value(struct value a, struct value b)
{
	return !__builtin_memcmp(&a, &b, sizeof(a));
}

HOT_INLINE bool is_first_value(struct value value, uint32_t number)
{
	return same_value(value, (struct value){ .base = (uint16_t)number });
}

/* The SIZE bytes at a position; 0 outside the code. */
uint32_t code_at(const struct code *code, uint32_t position, uint32_t size);

/* The register that five bits of WORD name, from bit LOW up, where number 0 reads as zero. */
uint32_t symbolic_source(uint32_t word, uint32_t low);

/* For decoders. TO, FROM, OTHER, DATA and BASE are registers. */
uint32_t symbolic_fetch(struct executor *executor, uint32_t size);
void symbolic_add(struct executor *executor, uint32_t to, uint32_t from, uint32_t number);
void symbolic_set(struct executor *executor, uint32_t to, uint32_t number);
void symbolic_forget(struct executor *executor, uint32_t to);
void symbolic_sum(struct executor *executor, uint32_t to, uint32_t from, uint32_t other,
		  bool subtract);
void symbolic_transfer(struct executor *executor, bool is_load, uint32_t data, uint32_t base,
		       uint32_t offset);

/* Begins a path on which every register has its first value. */
void symbolic_begin(struct executor *executor, uint32_t position);
void symbolic_step(struct executor *executor);

/* A rule by which nothing has been saved. */
void symbolic_begin_rule(const struct instruction_set *set, uint32_t base, uint32_t offset,
			 struct frame_rule *rule);

/* The rule at the start of a path whose latest step has left the function. */
bool symbolic_rule_from_return(const struct executor *executor, struct frame_rule *rule);

/* The rule at the end of a path that began before the function had a frame. */
bool symbolic_rule_from_entry(const struct instruction_set *set, const struct code_path *path,
			      bool sp_varies, struct frame_rule *rule);

/* A rule_finder for code of the given set. */
bool analyse_code(const struct instruction_set *set, const struct code *code,
		  struct code_point point, struct frame_rule *rule);

#endif
