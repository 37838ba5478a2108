#include "event/poll/registers.h"

#include "arch/frames.h"
#include "base/text.h"

/* perf_event's order is ax bx cx dx si di bp sp ip, seven that we never ask for, r8 to r15. */
static const uint8_t sampled_x86_64[] = { 10, 5, 11, 12, 13, 14, 4, 19, 16, 0, 0, 0,
					  0,  0, 0,  0,	 9,  8,	 7, 6,	3,  2, 1, 0 };
static const uint8_t sampled_i386[] = { 6, 0, 1, 2, 3, 4, 5, 15, 12 };

#define LAYOUT_I386                                                                       \
	.sampled = sampled_i386, .size = 17 * 4, .slot_size = 4, .address_size = 4,       \
	.sampled_count = sizeof(sampled_i386), .numbering = CALLS_I386, .sign = SIGN_X86, \
	.pc = 12, .sp = 15, .call = 11, .result = 6, .third_argument = 2, .cause = 14

#define LAYOUT_ARM                                                                \
	.size = 18 * 4, .slot_size = 4, .address_size = 4, .sampled_count = 16,   \
	.numbering = CALLS_ARM, .sign = SIGN_CODE, .pc = 15, .sp = 13, .call = 7, \
	.third_argument = 2, .cause = 16, .first_argument = 17

/* clang-format off */
static const struct register_layout layouts[] = {
	{ &arch_x86_64, sampled_x86_64, .size = 27 * 8, .slot_size = 8, .address_size = 8,
	  .sampled_count = sizeof(sampled_x86_64), .numbering = CALLS_X86_64, .sign = SIGN_X86,
	  .pc = 16, .sp = 19, .call = 15, .result = 10, .third_argument = 12, .cause = 18 },
	{ &arch_x86_64, LAYOUT_I386 },
	{ &arch_i386, LAYOUT_I386 },
	{ &arch_arm64, .size = 34 * 8, .slot_size = 8, .address_size = 8, .sampled_count = 32,
	  .numbering = CALLS_GENERIC, .sign = SIGN_CODE,
	  .pc = 32, .sp = 31, .call = 8, .third_argument = 2 },
	{ &arch_arm64, LAYOUT_ARM },
	{ &arch_arm, LAYOUT_ARM, .has_no_regset = true },
	{ &arch_riscv64, .size = 32 * 8, .slot_size = 8, .address_size = 8, .sampled_count = 32,
	  .numbering = CALLS_GENERIC, .sign = SIGN_CODE,
	  .sp = 2, .call = 17, .result = 10, .third_argument = 12 },
	/* When a call fails, the kernel keeps its number in the slot of register 0. */
	{ &arch_mips, .size = 38 * 8, .slot_size = 8, .address_size = 4, .sampled_count = 32,
	  .numbering = CALLS_MIPS, .sign = SIGN_MIPS,
	  .pc = 34, .sp = 29, .result = 2, .third_argument = 6, .cause = 37,
	  .has_no_regset = true },
	{ &arch_powerpc, .size = 48 * 4, .slot_size = 4, .address_size = 4, .sampled_count = 37,
	  .numbering = CALLS_POWERPC, .sign = SIGN_POWERPC,
	  .pc = 32, .sp = 1, .result = 3, .third_argument = 5, .cause = 40 },
};
/* clang-format on */

/* A 64-bit PowerPC kernel shows our 32-bit build just what a 32-bit one would. */
const char *registers_machine(const char *machine)
{
	return starts_with(machine, "ppc64") ? "ppc" : machine;
}

const struct register_layout *registers_layout(const struct arch *kernel, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].kernel == kernel && (!size || layouts[i].size == size))
			return &layouts[i];
	return NULL;
}

uint64_t registers_get(const struct registers *registers, uint32_t slot)
{
	const struct register_layout *layout = registers->layout;
	uint64_t value = layout->slot_size == 4 ? registers->narrow[slot] : registers->wide[slot];

	return layout->address_size == 4 ? (uint32_t)value : value;
}

int64_t registers_signed(const struct registers *registers, uint32_t slot)
{
	uint64_t value = registers_get(registers, slot);

	return registers->layout->address_size == 4 ? (int32_t)value : (int64_t)value;
}

void registers_set(struct registers *registers, uint32_t slot, int64_t value)
{
	if (registers->layout->slot_size == 4)
		registers->narrow[slot] = (uint32_t)value;
	else
		registers->wide[slot] = (uint64_t)value;
}

size_t registers_for_sample(const struct registers *registers, uint64_t values[SAMPLED_LIMIT])
{
	const struct register_layout *layout = registers->layout;
	const struct frames *frames = layout->kernel->frames;
	size_t count = 0;

	for (uint32_t i = 0; i < SAMPLED_LIMIT; i++) {
		if (!(frames->sampled & BIT(i)))
			continue;
		if (i == frames->kernel_pc)
			values[count++] = registers_get(registers, layout->pc);
		else if (i < layout->sampled_count)
			values[count++] =
				registers_get(registers, layout->sampled ? layout->sampled[i] : i);
		else
			values[count++] = 0;
	}
	return count * sizeof(*values);
}
