#include <elf.h>

#include "arch/arch.h"
#include "arch/frames.h"

static const struct relocation_kind relocations[] = {
	{ R_PPC_ADDR32, RELOCATION_SET, 32 },
	{ R_PPC_UADDR32, RELOCATION_SET, 32 },
	{ R_PPC_DTPREL32, RELOCATION_IGNORE, 0 },
	{ 0 },
};

const struct arch arch_powerpc = {
	.machine = EM_PPC,
	.registers = "%gpr0-31",
	.frames = &frames_powerpc,
	.address_size = 4,
	.relocations = relocations,
};
