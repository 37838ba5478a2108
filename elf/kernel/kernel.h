/* Decides which source may name the kernel's addresses, and how far KASLR has moved them. */
#ifndef ELF_KERNEL_KERNEL_H
#define ELF_KERNEL_KERNEL_H

#include "base/error.h"
#include "elf/dso.h"
#include "elf/image.h"

/* Fails if a --kallsyms file cannot be used at all, so that the user hears it at once. */
bool kernel_check_paths(const struct search_paths *paths, struct error *error);

/* A list of symbols in the format of /proc/kallsyms. */
struct kernel_list {
	const char *path;
	uint64_t shift; /* add it to a sampled address of the image to get the list's */
	bool is_running; /* its modules are those that are loaded now */
	bool is_same_boot; /* its modules and generated code lie where they lay when sampled */
};

/* Picks the --kallsyms file, or else the running kernel's list if it is of the sampled build. */
enum dso_problem kernel_open_list(const struct dsos *dsos, struct kernel_list *list);

/* ADDRESS is the anchor's in the source of names, or 0 if it is not there. */
enum dso_problem kernel_find_shift(const struct origin *origin, uint64_t address, uint64_t *shift);

/* Opens the vmlinux that -k names, or else one found by build ID. SHIFT is as in a list. */
enum dso_problem kernel_open_image(const struct dsos *dsos, struct image *image, uint64_t *shift);

#endif
