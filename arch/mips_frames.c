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

const struct frames frames_mips = {
	.sampled = 0xf3ffffff,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 29,
	.fp = 30,
	.link = 31,
	.tracked = 0xe3ff800c,
	.landmarks = landmarks,
	.context = { NULL, 32, 8, -1 },
	.analyse = mips_analyse,
	.follows_call = mips_follows_call,
};
