/* The kernel's ELF file, which kernel_open_image() in elf/kernel/kernel.h finds. */
#ifndef ELF_KERNEL_VMLINUX_H
#define ELF_KERNEL_VMLINUX_H

#include "base/error.h"
#include "elf/dso.h"
#include "elf/image.h"

/* Fails if the file that -k names cannot be used at all. PATH may be NULL. */
bool vmlinux_check(const char *path, struct error *error);

/* Looks in the usual places. If ORIGIN has no build ID, the caller must check what is found. */
bool vmlinux_find(const struct search_paths *paths, const struct origin *origin,
		  struct image *image);

/* How to get names for a kernel whose symbols are missing or of another build. */
const char *vmlinux_remedy(enum dso_problem problem);

#endif
