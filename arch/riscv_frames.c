#include "arch/analyse/analyse.h"

/* Each is li a7, NUMBER; ecall. */
static const struct landmark landmarks[] = {
	{ { 0x08b00893, 0x73 }, 8, 4, SIGINFO_SIZE + 176 },
	{ { 0x05d00893, 0x73 }, 8, 0, 0 },
	{ .size = 0 },
};

#define PC_AND_X1_TO_X31 REGISTERS(0, 31) /* the kernel has pc in the place of x0 */
#define RA_SP REGISTERS(1, 2)
#define T0_TO_T2 REGISTERS(5, 7) /* the second link register, and a prologue's scratch */
#define CALLEE_SAVED (REGISTERS(8, 9) | REGISTERS(18, 27))

const struct frames frames_riscv64 = {
	.sampled = PC_AND_X1_TO_X31,
	.kernel_count = 32,
	.kernel_pc = 0,
	.sp = 2,
	.fp = 8,
	.link = 1,
	.tracked = RA_SP | T0_TO_T2 | CALLEE_SAVED,
	.landmarks = landmarks,
	.context = { NULL, 32, 8, 0 },
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_fp = -2,
	.record_return = -1,
	.analyse = riscv_analyse,
	.instructions_at = riscv_set_at,
	.follows_call = riscv_follows_call,
};
