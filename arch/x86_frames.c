#include <string.h>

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

static bool code_is(const struct code *code, uint64_t address, const char *bytes, size_t size)
{
	struct reader in = code_reader(code, address);
	struct span found = read_span(&in, size);

	return found.size && !memcmp(found.data, bytes, size);
}

#define CODE_IS(bytes) code_is(code, point.address, bytes, sizeof(bytes) - 1)

/* The kernel has left the registers on the stack, from word FIRST on, in the ORDER given. */
static bool signal_frame(struct frame_rule *rule, uint8_t sp, int32_t word, int32_t first,
			 const uint8_t *order, int32_t count)
{
	rule->base = sp;
	rule->return_register = REGISTER_PC;
	rule->is_signal = true;
	for (int32_t i = 0; i < count; i++)
		if (order[i] != NO_REGISTER)
			frame_rule_save(rule, order[i], SAVED_AT_OFFSET, (first + i) * word);
	return true;
}

static bool recognize_64(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	static const uint8_t order[] = { 8, 9, 10, 11, 12, 13, 14, 15,	       5,
					 4, 6, 3,  1,  0,  2,  7,  REGISTER_PC };

	/* mov $15, %rax; syscall */
	if (CODE_IS("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"))
		return signal_frame(rule, 7, 8, 5, order, sizeof(order));
	/* musl's clone exits with what the thread's function returns. */
	rule->is_root = point.is_return && CODE_IS("\x89\xc7\x31\xc0\xb0\x3c\x0f\x05");
	return rule->is_root;
}

static bool recognize_32(const struct code *code, struct code_point point, struct frame_rule *rule)
{
	static const uint8_t order[] = { 7, 6, 5,	    4,		 3,	     2,
					 1, 0, NO_REGISTER, NO_REGISTER, REGISTER_PC };

	/* pop %eax; mov $119, %eax; int $0x80 */
	if (CODE_IS("\x58\xb8\x77\0\0\0\xcd\x80"))
		return signal_frame(rule, 4, 4, 1 + 4, order, sizeof(order));
	/* mov $173, %eax; int $0x80. The context follows three arguments and a siginfo. */
	if (CODE_IS("\xb8\xad\0\0\0\xcd\x80"))
		return signal_frame(rule, 4, 4, 3 + 32 + 5 + 4, order, sizeof(order));
	rule->is_root = point.is_return && CODE_IS("\x89\xc3\x31\xc0\x40\xcd\x80");
	return rule->is_root;
}

/* The kernel's order is ax bx cx dx si di bp sp ip, flags and six segments, then r8 to r15. */
#define NOT_WANTED \
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER

const struct frames frames_x86_64 = {
	.sampled = 0xff01ff,
	.numbers = (const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, NOT_WANTED, 8, 9, 10, 11, 12, 13,
				      14, 15 },
	.kernel_count = 24,
	.kernel_pc = 8,
	.sp = 7,
	.fp = 6,
	.link = NO_REGISTER,
	.tracked = 0xffff,
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_return = 1,
	.record_sp = 2,
	.recognize = recognize_64,
	.follows_call = follows_call,
};

const struct frames frames_i386 = {
	.sampled = 0x1ff,
	.numbers = (const uint8_t[]){ 0, 3, 1, 2, 6, 7, 5, 4, 8 },
	.kernel_count = 9,
	.kernel_pc = 8,
	.sp = 4,
	.fp = 5,
	.link = NO_REGISTER,
	.tracked = 0xff,
	.has_frame_record = true,
	.record_gives_sp = true,
	.record_return = 1,
	.record_sp = 2,
	.recognize = recognize_32,
	.follows_call = follows_call,
};
