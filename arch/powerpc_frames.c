#include "arch/frames.h"

enum {
	BRANCH_IF = 16,
	BRANCH = 18,
	BRANCH_TO_REGISTER = 19
};

static bool follows_call(const struct code *code, uint64_t address)
{
	struct reader in = code_reader(code, address - 4);
	uint32_t word = read_u32(&in), opcode = word >> 26;

	return address % 4 == 0 && (word & 1) &&
	       (opcode == BRANCH_IF || opcode == BRANCH || opcode == BRANCH_TO_REGISTER);
}

/* Each is li r0, NUMBER; sc. */
static const struct landmark landmarks[] = {
	{ { 0x38000077, 0x44000002 }, 8, 4, 64 + 32 },
	{ { 0x380000ac, 0x44000002 }, 8, 4, 80 + SIGINFO_SIZE + 192 },
	{ { 0x38000001, 0x44000002 }, 8, 0, 0 },
	{ .size = 0 },
};

/* The link register comes after r0 to r31, nip, msr, orig_r3 and ctr. */
/* clang-format off */
static const uint8_t numbers[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, REGISTER_POWERPC_LINK
};
/* clang-format on */

#define R0_SP REGISTERS(0, 1) /* r0 carries the return address to and from the stack */
#define PROLOGUE_SCRATCH REGISTERS(11, 12) /* locate a large frame while it is set up */
#define GOT_FP REGISTERS(30, 31)
#define KERNEL_NIP BIT(32)
#define KERNEL_LINK BIT(36)

const struct frames frames_powerpc = {
	.sampled = R0_SP | PROLOGUE_SCRATCH | GOT_FP | KERNEL_NIP | KERNEL_LINK,
	.numbers = numbers,
	.kernel_count = sizeof(numbers),
	.kernel_pc = 32,
	.sp = 1,
	.fp = 31,
	.link = REGISTER_POWERPC_LINK,
	.tracked = R0_SP | PROLOGUE_SCRATCH | GOT_FP | BIT(REGISTER_POWERPC_LINK),
	.has_back_chain = true,
	.landmarks = landmarks,
	.context = { numbers, sizeof(numbers), 4, 32 },
	.follows_call = follows_call,
};
