#include "arch/analyse/analyse.h"

static const struct landmark landmarks[] = {
	/* li v0, NUMBER; syscall */
	{ { 0x24021017, 0xc }, 8, 4, 24 + 16 },
	{ { 0x24021061, 0xc }, 8, 4, 24 + SIGINFO_SIZE + 24 + 16 },
	/* move a0, v0, in its two spellings; li v0, 4001. Before that, glibc reloads gp. */
	{ { 0x00402025, 0x24020fa1 }, 8, -4, 0 },
	{ { 0x00402021, 0x24020fa1 }, 8, -4, 0 },
	{ .size = 0 },
};

#define PC_AND_R1_TO_R31 REGISTERS(0, 31) /* the kernel has pc in the place of $zero */
#define K0_K1 REGISTERS(26, 27) /* the kernel's own */
#define V0_V1 REGISTERS(2, 3)
#define T7 BIT(15) /* holds the return address in a lazy-binding stub */
#define CALLEE_SAVED REGISTERS(16, 23)
#define T8_T9 REGISTERS(24, 25)
#define SP_FP_RA REGISTERS(29, 31)

const struct frames frames_mips = {
	.sampled = PC_AND_R1_TO_R31 & ~K0_K1,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 29,
	.fp = 30,
	.link = 31,
	.tracked = V0_V1 | T7 | CALLEE_SAVED | T8_T9 | SP_FP_RA,
	.landmarks = landmarks,
	.context = { NULL, 32, 8, -1 },
	.analyse = mips_analyse,
	.instructions_at = mips_set_at,
	.follows_call = mips_follows_call,
};
