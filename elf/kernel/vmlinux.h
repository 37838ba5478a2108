/* The kernel's ELF file, which kernel_open_image() in elf/kernel/kernel.h finds. */
#ifndef ELF_KERNEL_VMLINUX_H
#define ELF_KERNEL_VMLINUX_H

#include "base/error.h"
#include "elf/dso.h"

/* Fails if the file that -k names cannot be used at all. PATH may be NULL. */
bool vmlinux_check(const char *path, struct error *error);

/* How to get names for a kernel whose symbols are missing or of another build. */
const char *vmlinux_remedy(enum dso_problem problem);

#endif
