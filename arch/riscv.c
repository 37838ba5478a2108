#include <elf.h>

#include "arch/arch.h"

/* auipc t3, HIGH  ld t3, LOW(t3)  jalr t1, t3  nop */
static bool decode_plt(struct reader code, struct plt_stub *stub)
{
	uint32_t high = read_u32(&code), low = read_u32(&code);

	stub->slot = stub->address +
		     (uint64_t)(sign_extend(high & 0xfffff000, 32) + sign_extend(low >> 20, 12));
	stub->size = 16;
	return (high & 0xfff) == 0xe17 && (low & 0xfffff) == 0xe3e03;
}

const struct arch arch_riscv64 = {
	.machine = EM_RISCV,
	.address_size = 8,
	.mapping_symbols = true,
	.little_endian_code = true,
	.plt_alignment = 16,
	.decode_plt = decode_plt,
};
