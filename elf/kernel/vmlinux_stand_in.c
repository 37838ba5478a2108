/* The board edition names the kernel from a list of symbols only. A host can use a vmlinux. */
#include "elf/kernel/kernel.h"
#include "elf/kernel/vmlinux.h"

bool vmlinux_check(const char *path, struct error *error)
{
	return !path ||
	       fail(error, "this build reads no vmlinux; give -k to `prof report` on a host");
}

enum dso_problem kernel_open_image(const struct dsos *dsos, struct image *image, uint64_t *shift)
{
	(void)dsos;
	*image = (struct image){ 0 };
	*shift = 0;
	return PROBLEM_MISSING;
}

const char *vmlinux_remedy(enum dso_problem problem)
{
	(void)problem;
	return "give this kernel's System.map with --kallsyms FILE, or report on a host";
}
