#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

/* lui $t7, HIGH  lw $t9, LOW($t7)  then a jump and its delay slot */
static bool decode_standard_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t high = read_u32(&code), low = read_u32(&code);

	stub->slot = (uint32_t)((high << 16) + sign_extend(low, 16));
	stub->size = 16;
	return high >> 16 == 0x3c0f && low >> 16 == 0x8df9;
}

/*
 * MIPS16:    lw $v0, 12($pc)  lw $v1, 0($v0)  four more halfwords  .word SLOT
 * microMIPS: addiupc $v0, WORDS  lw $t9, 0($v0)  then a jump and its delay slot
 */
static bool decode_compressed_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t first = read_u16(&code), second = read_u16(&code), third = read_u16(&code);

	if (first == 0xb203 && second == 0x9a60) {
		reader_skip(&code, 6);
		stub->slot = read_u32(&code);
		stub->size = 16;
		return reader_ok(&code);
	}
	stub->slot = (uint32_t)(stub->address + sign_extend(first << 16 | second, 23) * 4);
	stub->size = 12;
	return (first & 0xff80) == 0x7900 && third == 0xff22;
}

static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	return decode_standard_plt(code, stub) || decode_compressed_plt(code, stub);
}

static const struct relocation_kind relocations[] = {
	{ R_MIPS_32, RELOCATION_SET, 32 },
	{ R_MIPS_64, RELOCATION_SET, 64 },
	{ R_MIPS_TLS_DTPREL32, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_mips = {
	.machine = EM_MIPS,
	.registers = "%r0-31",
	.argument_home = 16,
	.frames = &frames_mips,
	.address_size = 4,
	.mode_bit = true,
	.plt_alignment = 4,
	.decode_plt = decode_plt,
	.relocations = relocations,
};
