#include <elf.h>

#include "arch/arch.h"

const struct arch arch_powerpc = {
	.machine = EM_PPC,
	.address_size = 4,
};
