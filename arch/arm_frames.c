#include "arch/analyse/analyse.h"

/* Each is mov r7, #NUMBER; svc 0: first as ARM code, then as Thumb. */
static const struct landmark landmarks[] = {
	{ { 0xe3a07077, 0xef000000 }, 8, 4, 32 },
	{ { 0xe3a070ad, 0xef000000 }, 8, 4, SIGINFO_SIZE + 32 },
	{ { 0xe3a07001, 0xef000000 }, 8, 0, 0 },
	{ { 0x0777f04f, 0xdf00 }, 6, 4, 32 },
	{ { 0x07adf04f, 0xdf00 }, 6, 4, SIGINFO_SIZE + 32 },
	{ { 0x0701f04f, 0xdf00 }, 6, 0, 0 },
	{ .size = 0 },
};

#define R0_TO_PC REGISTERS(0, 15)

/* A 64-bit kernel gives a 32-bit task's r0 to r14 the same numbers. */
const struct frames frames_arm = {
	.sampled = R0_TO_PC,
	.kernel_count = 16,
	.kernel_pc = 15,
	.sp = 13,
	.fp = 11,
	.link = 14,
	.tracked = R0_TO_PC,
	.landmarks = landmarks,
	.context = { NULL, 16, 4, 15 },
	.analyse = arm_analyse,
	.instructions_at = arm_set_at,
	.follows_call = arm_follows_call,
};
