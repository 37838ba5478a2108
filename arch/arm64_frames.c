#include "arch/frames.h"

const struct frames frames_arm64 = {
	.sampled = 0x1ffffffff,
	.kernel_count = 32,
	.kernel_pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.tracked = 0xfff81e00,
	.signed_returns = true,
	.has_frame_record = true,
	.record_return = 1,
	.record_sp = 2,
};
