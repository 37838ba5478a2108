/* What x86 instructions do to the stack, for arch/analyse/symbolic.h. */
#ifndef ARCH_ANALYSE_X86_EXECUTE_H
#define ARCH_ANALYSE_X86_EXECUTE_H

#include "arch/analyse/x86_decode.h"

/* The return address is taken for a link register, which only a return loads. */
struct x86_set {
	struct instruction_set set;
	const uint8_t *numbers; /* DWARF's for each of the instructions' */
	uint32_t word;
};

extern const struct x86_set x86_set_32, x86_set_64;

struct x86_executor {
	struct executor executor;
	const struct x86_set *set;
	struct x86_instruction latest;
};

/* Takes the return address off the stack, as a return does, or the function that a jump leads to.
 */
void x86_return(struct x86_executor *x86);

#endif
