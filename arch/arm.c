#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

/* The value of a data-processing instruction's rotated 8-bit operand. */
static uint32_t rotated_operand(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, rotation = instruction >> 7 & 30;

	return rotation ? value >> rotation | value << (32 - rotation) : value;
}

/* mold's: ldr ip, [pc, #4]  add ip, ip, pc  ldr pc, [ip]  .word OFFSET */
static bool decode_literal_plt(struct reader code, struct plt_stub *stub)
{
	if (read_u32(&code) != 0xe59fc004 || read_u32(&code) != 0xe08cc00f ||
	    read_u32(&code) != 0xe59cf000)
		return false;
	stub->slot = (uint32_t)(stub->address + 12 + read_u32(&code));
	stub->size = 16;
	return reader_ok(&code);
}

/* [bx pc; nop]  add ip, pc, #A  add ip, ip, #B ...  ldr pc, [ip, #C]! */
static bool decode_adding_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t instruction = read_u32(&code), slot;

	if ((instruction & 0xffff) == 0x4778)
		instruction = read_u32(&code);
	if ((instruction & 0xfffff000) != 0xe28fc000)
		return false;
	slot = (uint32_t)(stub->address + code.position + 4);
	do {
		slot += rotated_operand(instruction);
		instruction = read_u32(&code);
	} while ((instruction & 0xfffff000) == 0xe28cc000 && code.position < 20);
	stub->slot = slot + (instruction & 0xfff);
	stub->size = (uint32_t)code.position;
	return (instruction & 0xfffff000) == 0xe5bcf000;
}

static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	return decode_adding_plt(code, stub) || decode_literal_plt(code, stub);
}

static const struct relocation_kind relocations[] = {
	{ R_ARM_ABS32, RELOCATION_SET, 32 },
	{ R_ARM_TLS_LDO32, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_arm = {
	.machine = EM_ARM,
	.registers = "%r0-10,%fp,%ip,%sp,%lr",
	.frames = &frames_arm,
	.address_size = 4,
	.mode_bit = true,
	.mapping_symbols = true,
	.little_endian_code = true,
	.fixed_kernel = true,
	.plt_alignment = 4,
	.decode_plt = decode_plt,
	.relocations = relocations,
};
