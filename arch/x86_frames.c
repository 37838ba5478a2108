#include "arch/frames.h"

enum {
	LONGEST_CALL = 7,
	CALL_RELATIVE = 0xe8,
	GROUP_5 = 0xff,
	CALL_INDIRECT = 2, /* in that group */
};

/* The length of an indirect call, without prefixes, from the two bytes after its opcode. */
static uint32_t indirect_length(uint8_t form, uint8_t index)
{
	uint32_t mode = form >> 6, base = form & 7;
	bool indexed = mode != 3 && base == 4;

	if (mode == 0)
		return 2 + indexed + ((indexed ? index & 7 : base) == 5 ? 4 : 0);
	return 2 + indexed + (mode == 1 ? 1 : mode == 2 ? 4 : 0);
}

static bool follows_call(const struct code *code, uint64_t address)
{
	for (uint32_t length = 2; length <= LONGEST_CALL; length++) {
		struct reader in = code_reader(code, address - length);
		uint8_t opcode = read_u8(&in), form = read_u8(&in);

		if (opcode == CALL_RELATIVE
			    ? length == 5
			    : opcode == GROUP_5 && (form >> 3 & 7) == CALL_INDIRECT &&
				      indirect_length(form, read_u8(&in)) == length)
			return true;
	}
	return false;
}

/*
 * How many words lie on top of the return address, where a frame pointer is not yet or no longer
 * the function's own: at its edges, and in a stub. -1 elsewhere.
 */
static int32_t words_pushed(const struct code *code, uint64_t address)
{
	struct reader in = code_reader(code, address - 1);
	uint8_t before = read_u8(&in);
	uint32_t next = read_u32(&in);

	/* ret; jmp *SLOT, in a file that is position-independent or not; endbr */
	if ((next & 0xff) == 0xc3 || (next & 0xffff) == 0x25ff || (next & 0xffff) == 0xa3ff ||
	    (next & 0xffffff) == 0x25fff2 || (next & ~BIT(24)) == 0xfa1e0ff3)
		return 0;
	/* push %rbp; mov %rsp, %rbp */
	if (next == 0xe5894855 || (next & 0xffffff) == 0xe58955)
		return 0;
	return before == 0x55 && ((next & 0xffffff) == 0xe58948 || (next & 0xffff) == 0xe589) ? 1
											      : -1;
}

static bool analyse(const struct code *code, struct code_point point, struct frame_rule *rule,
		    uint8_t sp, int32_t word)
{
	rule->base = sp;
	rule->offset = (words_pushed(code, point.address) + 1) * word;
	rule->return_register = REGISTER_PC;
	rule->is_guess = true;
	return !point.is_return && rule->offset &&
	       frame_rule_save(rule, REGISTER_PC, SAVED_AT_OFFSET, -word);
}

static bool analyse_64(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse(code, point, rule, frames_x86_64.sp, 8);
}

static bool analyse_32(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	return analyse(code, point, rule, frames_i386.sp, 4);
}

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
	.analyse = analyse_64,
	.follows_call = follows_call,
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
	.analyse = analyse_32,
	.follows_call = follows_call,
};
