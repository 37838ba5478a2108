#include "arch/analyse/analyse.h"

static const struct landmark landmarks_64[] = {
	{ { 0x0fc0c748, 0x0f000000 }, 8, 7, 40 }, /* mov $15, %rax; syscall */
	{ { 0x00000fb8, 0x050f00 }, 7, 5, 40 }, /* the same with %eax, as newer Go has it */
	{ { 0xc031c789, 0x050f3cb0 }, 8, 0, 0 }, /* musl's exit with what a thread returns */
	{ .size = 0 },
};

static const struct landmark landmarks_32[] = {
	{ { 0x0077b858, 0x80cd0000 }, 8, 0, 20 }, /* pop %eax; mov $119, %eax; int $0x80 */
	{ { 0x0000adb8, 0x80cd00 }, 7, 5, 12 + SIGINFO_SIZE + 36 }, /* mov $173, %eax; int $0x80 */
	{ { 0xc031c389, 0x80cd40 }, 7, 0, 0 },
	{ .size = 0 },
};

static const uint8_t context_64[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
static const uint8_t context_32[] = { 7, 6, 5, 4, 3, 2, 1, 0, NO_REGISTER, NO_REGISTER, 8 };

/* The kernel's order is ax bx cx dx si di bp sp ip, flags and six segments, then r8 to r15. */
#define NOT_WANTED \
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER

#define KERNEL_AX_TO_IP REGISTERS(0, 8)
#define KERNEL_R8_TO_R15 REGISTERS(16, 23)
#define RAX_TO_RIP REGISTERS(0, 16)
#define EAX_TO_EIP REGISTERS(0, 8)

const struct frames frames_x86_64 = {
	.sampled = KERNEL_AX_TO_IP | KERNEL_R8_TO_R15,
	.numbers = (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, NOT_WANTED, 8, 9, 10, 11, 12, 13,
				      14, 15 },
	.kernel_count = 24,
	.kernel_pc = 8,
	.sp = 7,
	.fp = 6,
	.link = NO_REGISTER,
	.tracked = RAX_TO_RIP,
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_return = 1,
	.record_sp = 2,
	.landmarks = landmarks_64,
	.context = { context_64, sizeof(context_64), 8, 16 },
	.analyse = x86_64_analyse,
	.instructions_at = x86_64_set_at,
	.follows_call = x86_follows_call,
};

const struct frames frames_i386 = {
	.sampled = KERNEL_AX_TO_IP,
	.numbers = (const uint8_t[]){ 0, 3, 1, 2, 6, 7, 5, 4, 8 },
	.kernel_count = 9,
	.kernel_pc = 8,
	.sp = 4,
	.fp = 5,
	.link = NO_REGISTER,
	.tracked = EAX_TO_EIP,
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_return = 1,
	.record_sp = 2,
	.landmarks = landmarks_32,
	.context = { context_32, sizeof(context_32), 4, 10 },
	.analyse = i386_analyse,
	.instructions_at = i386_set_at,
	.follows_call = x86_follows_call,
};
