/* A process's mappings as they are now, from /proc/PID/maps. */
#ifndef BASE_VMA_H
#define BASE_VMA_H

#include <stdint.h>

#include "base/lines.h"

struct vma {
	uint64_t start, end, offset;
	uint64_t device, inode;
	uint32_t protection; /* PROT_ bits */
	bool is_shared;
	const char *path; /* empty if it has none; valid until the next is read */
};

/* TID 0 stands for ourselves. After a success, the caller closes `lines->fd`. */
bool vma_open(struct lines *lines, uint32_t tid);

/* What they hold, to be read with the address as the offset. -1 on failure. */
int vma_open_memory(uint32_t pid);

/* They come in order of address. False past the last. */
bool vma_next(struct lines *lines, struct vma *vma);

/* The one that holds ADDRESS, without its path. */
bool vma_find(uint32_t tid, uint64_t address, struct vma *vma);

/* True if a mapping's PATH is one of the kernel's names for memory that has no file. */
bool vma_is_anonymous(const char *path);

#endif
