/*
 * Follows x86 code to a return, which shows the frame. Nothing in the registers betrays a path that
 * runs through a call which never returns, and on into other code. So the callee is followed too.
 */
#ifndef ARCH_ANALYSE_X86_FORWARD_H
#define ARCH_ANALYSE_X86_FORWARD_H

#include "arch/analyse/x86_execute.h"

enum {
	KNOWN_CALLEE_BITS = 6,
	CALL_ALIGNMENT = 16 /* of the stack pointer at a call that leaves its file */
};

struct callee {
	enum {
		CALLEE_RETURNS,
		CALLEE_UNKNOWN,
		CALLEE_NEVER_RETURNS
	} fate;
	uint32_t popped; /* bytes of arguments that its return takes along */
	bool calls_others;
};

/* What the searches for one rule share. */
struct x86_analysis {
	const struct code *code;
	const struct x86_set *set;
	uint32_t steps_left;
	bool is_bold; /* a weaker sign of a return will do */
	bool may_have_frame; /* a call or a switch lies ahead */
	uint32_t switch_at,
		switch_rise; /* the first such jump, and how far the stack pointer rose */
	struct known_callee {
		uint32_t key; /* its position plus 1 */
		struct callee callee;
	} known[1 << KNOWN_CALLEE_BITS];
};

struct callee x86_callee(struct x86_analysis *analysis, const struct x86_instruction *call);

/* The rule at POSITION. CALL is the one that returns to there, or NULL. */
bool x86_forward(struct x86_analysis *analysis, uint32_t position,
		 const struct x86_instruction *call, struct frame_rule *rule);

#endif
