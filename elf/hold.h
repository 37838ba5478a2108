/*
 * While sampling, takes hold of what a process runs, since by the time names are due the file
 * may be deleted, replaced, or out of reach in a mount namespace that is gone.
 */
#ifndef ELF_HOLD_H
#define ELF_HOLD_H

#include <sys/stat.h>

#include "elf/dso.h"

/* A mapping in a process that may still be running. Times are by the wall clock; 0 if unknown. */
struct sighting {
	const char *path;
	uint32_t pid;
	uint64_t start, end;
	uint64_t mapped_at, process_started;
	bool keep; /* hold on to the contents; if not, only identify the file */
	uint32_t namespace_pid; /* of a JIT, as the process itself sees it */
};

/* The DSO of a mapping, with its build ID if the file could be reached. NULL without memory. */
struct dso *dsos_hold(struct dsos *dsos, const struct dso_identity *identity,
		      const struct sighting *sighting);

/* True if the file that FD and STATUS describe has the inode that a mapping record gave. */
bool file_has_inode(int fd, const struct stat *status, const struct dso_identity *identity);

/* When the file was last written to. Never 0, which in a DSO stands for unknown. */
uint64_t file_change_time(const struct stat *status);

/* The vdso of our own process; empty if there is none. */
struct span own_vdso(void);

#endif
