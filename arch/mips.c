#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

/* lui $t7, HIGH  lw $t9, LOW($t7)  then a jump and its delay slot */
static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t high = read_u32(&code), low = read_u32(&code);

	stub->slot = (uint32_t)((high << 16) + sign_extend(low, 16));
	stub->size = 16;
	return high >> 16 == 0x3c0f && low >> 16 == 0x8df9;
}

static const struct relocation_kind relocations[] = {
	{ R_MIPS_32, RELOCATION_SET, 32 },
	{ R_MIPS_64, RELOCATION_SET, 64 },
	{ R_MIPS_TLS_DTPREL32, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_mips = {
	.machine = EM_MIPS,
	.frames = &frames_mips,
	.address_size = 4,
	.mode_bit = true,
	.plt_alignment = 4,
	.decode_plt = decode_plt,
	.relocations = relocations,
};
