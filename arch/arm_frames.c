#include "arch/frames.h"

/* A 64-bit kernel gives a 32-bit task's r0 to r14 the same numbers. */
const struct frames frames_arm = {
	.sampled = 0xffff,
	.kernel_count = 16,
	.kernel_pc = 15,
	.sp = 13,
	.fp = 11,
	.link = 14,
	.tracked = 0xffff,
};
