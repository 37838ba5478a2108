#include "arch/frames.h"

const struct frames frames_mips = {
	.sampled = 0xf3ffffff,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 29,
	.fp = 30,
	.link = 31,
	.tracked = 0xe3ff800c,
};
