/* The MIPS16 and MIPS16e instruction sets, in which code has odd addresses. */
#ifndef ARCH_ANALYSE_MIPS16_H
#define ARCH_ANALYSE_MIPS16_H

#include "arch/analyse/symbolic.h"

extern const struct instruction_set mips16_instructions;

/* Whether a call, with its delay slot if it has one, ends at POSITION. */
bool mips16_call_ends_at(const struct code *code, uint32_t position);

#endif
