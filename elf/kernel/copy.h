/*
 * A packed copy of the running kernel's symbols, for a view that names one window after another.
 * A slow CPU takes a second to print /proc/kallsyms, however few of its lines are wanted.
 */
#ifndef ELF_KERNEL_COPY_H
#define ELF_KERNEL_COPY_H

#include "base/bytes.h"
#include "elf/kernel/kallsyms.h"

/* `limit` is the caller's to set; the other fields start as zero. */
struct kallsyms_copy {
	uint64_t limit; /* in bytes; 0 once the list has proved larger */
	struct bytes entries;
	struct array blocks; /* of entries, by their highest address */
	uint64_t text_start, text_last; /* the first and last function of the kernel's image */
	uint64_t modules; /* what modules_stamp() gave before the list was read */
	uint64_t read_at, cost; /* by the monotonic clock; in CPU time */
	bool was_futile; /* the list was last read for generated code, and named none */
};

/* Replaces the copy with the list at PATH. False, and no copy, if it is hidden or too large. */
bool kallsyms_copy_read(struct kallsyms_copy *copy, const char *path);

/* Gives the answers that kallsyms_find() would have given when the copy was read. */
enum kallsyms_status kallsyms_copy_find(const struct kallsyms_copy *copy, struct nearest *nearest,
					struct arena *arena);

void kallsyms_copy_free(struct kallsyms_copy *copy);

#endif
