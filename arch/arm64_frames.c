#include "arch/analyse/analyse.h"

/* Each is mov x8, #NUMBER; svc 0. */
static const struct landmark landmarks[] = {
	{ { 0xd2801168, 0xd4000001 }, 8, 4, SIGINFO_SIZE + 184 },
	{ { 0xd2800ba8, 0xd4000001 }, 8, 0, 0 },
	{ .size = 0 },
};

#define X0_TO_X30_SP_PC REGISTERS(0, 32)
#define PROLOGUE_SCRATCH REGISTERS(9, 12) /* locate a large frame while it is set up */
#define CALLEE_SAVED REGISTERS(19, 28)
#define FP_LR_SP REGISTERS(29, 31)

const struct frames frames_arm64 = {
	.sampled = X0_TO_X30_SP_PC,
	.kernel_count = 32,
	.kernel_pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.tracked = PROLOGUE_SCRATCH | CALLEE_SAVED | FP_LR_SP,
	.landmarks = landmarks,
	.context = { NULL, 32, 8, 32 },
	.signed_returns = true,
	.has_frame_record = true,
	.record_return = 1,
	.record_sp = 2,
	.analyse = arm64_analyse,
	.instructions_at = arm64_set_at,
	.follows_call = arm64_follows_call,
};
