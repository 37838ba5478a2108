/* For x86 code from which no return is in reach: traces the way that led to it. */
#ifndef ARCH_ANALYSE_X86_BACKWARD_H
#define ARCH_ANALYSE_X86_BACKWARD_H

#include "arch/analyse/x86_forward.h"

/* The rule at POSITION, to which CALL returns unless that is NULL. */
bool x86_backward(struct x86_analysis *analysis, uint32_t position,
		  const struct x86_instruction *call, struct frame_rule *rule);

#endif
