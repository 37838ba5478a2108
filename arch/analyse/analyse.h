/* For each CPU family's struct frames: unwinding by instructions alone. */
#ifndef ARCH_ANALYSE_ANALYSE_H
#define ARCH_ANALYSE_ANALYSE_H

#include "arch/frames.h"

rule_finder arm_analyse, arm64_analyse, mips_analyse, riscv_analyse, i386_analyse, x86_64_analyse;
set_finder arm_set_at, arm64_set_at, mips_set_at, riscv_set_at, i386_set_at, x86_64_set_at;

bool arm_follows_call(const struct code *code, uint64_t address);
bool arm64_follows_call(const struct code *code, uint64_t address);
bool mips_follows_call(const struct code *code, uint64_t address);
bool riscv_follows_call(const struct code *code, uint64_t address);
bool x86_follows_call(const struct code *code, uint64_t address);

#endif
