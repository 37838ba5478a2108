/*
 * While sampling, takes hold of what a process runs, since by the time names are due the file
 * may be deleted, replaced, or out of reach in a mount namespace that is gone.
 */
#ifndef ELF_HOLD_H
#define ELF_HOLD_H

#include <sys/stat.h>

#include "elf/dso.h"
#include "elf/reach.h"

/* The DSO of a mapping, with its build ID if the file could be reached. NULL without memory. */
struct dso *dsos_hold(struct dsos *dsos, const struct dso_identity *identity,
		      const struct sighting *sighting);

/* When the file was last written to. Never 0, which in a DSO stands for unknown. */
uint64_t file_change_time(const struct stat *status);

/* The vdso of our own process; empty if there is none. */
struct span own_vdso(void);

#endif
