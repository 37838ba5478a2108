#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

#define BTI_C 0xd503245fU
#define BR_X17 0xd61f0220U

/* [bti c]  adrp x16, PAGE  ldr x17, [x16, #OFFSET]  add x16, ...  [autia1716]  br x17 */
static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t page = read_u32(&code), load;

	if (page == BTI_C)
		page = read_u32(&code);
	load = read_u32(&code);
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return false;
	stub->slot = ((stub->address + code.position - 8) & ~0xfffULL) +
		     (load >> 10 & 0xfff) * 8ULL +
		     ((uint64_t)sign_extend((page >> 3 & 0x1ffffc) | (page >> 29 & 3), 21) << 12);
	read_u32(&code);
	if (read_u32(&code) != BR_X17)
		read_u32(&code);
	stub->size = (uint32_t)code.position;
	return true;
}

static const struct relocation_kind relocations[] = {
	{ R_AARCH64_ABS32, RELOCATION_SET, 32 },
	{ R_AARCH64_ABS64, RELOCATION_SET, 64 },
	{ R_AARCH64_TLS_DTPREL, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_arm64 = {
	.machine = EM_AARCH64,
	.registers = "%x0-30,%sp",
	.frames = &frames_arm64,
	.address_size = 8,
	.mapping_symbols = true,
	.little_endian_code = true,
	.plt_alignment = 4,
	.decode_plt = decode_plt,
	.relocations = relocations,
};
