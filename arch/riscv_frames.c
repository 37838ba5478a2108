#include "arch/analyse/analyse.h"

/* Each is li a7, NUMBER; ecall. */
static const struct landmark landmarks[] = {
	{ { 0x08b00893, 0x73 }, 8, 4, SIGINFO_SIZE + 176 },
	{ { 0x05d00893, 0x73 }, 8, 0, 0 },
	{ .size = 0 },
};

const struct frames frames_riscv64 = {
	.sampled = 0xffffffff,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 2,
	.fp = 8,
	.link = 1,
	.tracked = 0x0ffc03e6,
	.landmarks = landmarks,
	.context = { NULL, 32, 8, 0 },
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_fp = -2,
	.record_return = -1,
	.analyse = riscv_analyse,
	.follows_call = riscv_follows_call,
};
