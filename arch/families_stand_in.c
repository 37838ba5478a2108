/*
 * In the board edition, a CPU family whose files are not linked is one that we do not know: it
 * gets plain symbols and nothing else. The linker prefers the real tables to these.
 */
#include "arch/frames.h"

#define UNLESS_LINKED __attribute__((weak))

UNLESS_LINKED const struct arch arch_x86_64, arch_i386, arch_arm, arch_arm64, arch_mips,
	arch_riscv64, arch_powerpc;

/* Code outside arch/ names these two. */
UNLESS_LINKED const struct frames frames_arm, frames_arm64;
