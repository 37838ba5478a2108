#include "arch/frames.h"

const struct frames frames_riscv64 = {
	.sampled = 0xffffffff,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 2,
	.fp = 8,
	.link = 1,
	.tracked = 0x0ffc03e6,
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_fp = -2,
	.record_return = -1,
};
