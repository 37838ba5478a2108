#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

/* auipc t3, HIGH  ld t3, LOW(t3)  jalr t1, t3  nop */
static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t high = read_u32(&code), low = read_u32(&code);

	stub->slot = stub->address +
		     (uint64_t)(sign_extend(high & 0xfffff000, 32) + sign_extend(low >> 20, 12));
	stub->size = 16;
	return (high & 0xfff) == 0xe17 && (low & 0xfffff) == 0xe3e03;
}

/* Newer than some C libraries' elf.h. */
enum {
	SET_ULEB128 = 60,
	SUB_ULEB128 = 61
};

/* The linker may shorten code, so each distance in it is a pair: one end, less the other. */
static const struct relocation_kind relocations[] = {
	{ R_RISCV_32, RELOCATION_SET, 32 },
	{ R_RISCV_64, RELOCATION_SET, 64 },
	{ R_RISCV_ADD8, RELOCATION_ADD, 8 },
	{ R_RISCV_ADD16, RELOCATION_ADD, 16 },
	{ R_RISCV_ADD32, RELOCATION_ADD, 32 },
	{ R_RISCV_ADD64, RELOCATION_ADD, 64 },
	{ R_RISCV_SUB6, RELOCATION_SUBTRACT, 6 },
	{ R_RISCV_SUB8, RELOCATION_SUBTRACT, 8 },
	{ R_RISCV_SUB16, RELOCATION_SUBTRACT, 16 },
	{ R_RISCV_SUB32, RELOCATION_SUBTRACT, 32 },
	{ R_RISCV_SUB64, RELOCATION_SUBTRACT, 64 },
	{ R_RISCV_SET6, RELOCATION_SET, 6 },
	{ R_RISCV_SET8, RELOCATION_SET, 8 },
	{ R_RISCV_SET16, RELOCATION_SET, 16 },
	{ R_RISCV_SET32, RELOCATION_SET, 32 },
	{ SET_ULEB128, RELOCATION_SET, 0 },
	{ SUB_ULEB128, RELOCATION_SUBTRACT, 0 },
	{ R_RISCV_TLS_DTPREL64, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_riscv64 = {
	.machine = EM_RISCV,
	.registers = "\\0,%ra,%sp,%gp,%tp,%t0-2,%s0-1,%a0-7,%s2-11,%t3-6",
	.frames = &frames_riscv64,
	.address_size = 8,
	.mapping_symbols = true,
	.little_endian_code = true,
	.plt_alignment = 16,
	.decode_plt = decode_plt,
	.relocations = relocations,
};
