/* Looks up the names of a profile's locations, each distinct one once. */
#ifndef REPORT_NAMES_H
#define REPORT_NAMES_H

#include "elf/dso.h"
#include "report/view/view.h"

/*
 * Describes the objects, and names the locations from number FIRST on in the DETAIL asked for.
 * False if not even the objects fit in memory.
 */
bool names_attach(struct profile *profile, struct dsos *dsos, uint32_t first, uint32_t detail);

/* The same in the middle of a capture, for the DSOs that are about to be let go. */
void names_attach_leaving(struct profile *profile, struct dsos *dsos, uint32_t detail);

/* Merges the locations of each user function, or each kernel one. False without memory. */
bool names_merge_functions(struct profile *profile, struct dsos *dsos, bool in_kernel);

#endif
