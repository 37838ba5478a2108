/* Takes in a profile that was counted elsewhere, and adds the names that it lacks. */
#ifndef REPORT_IMPORT_H
#define REPORT_IMPORT_H

#include "base/error.h"
#include "elf/dso.h"
#include "report/view/view.h"

/* Fills an empty PROFILE, and DSOS that has only a session's first two, from a pprof file. */
bool import_pprof(struct span data, const char *name, const struct view *view,
		  struct profile *profile, struct dsos *dsos, struct error *error);

/*
 * Like names_attach() for an imported profile. Where the files at hand know more than it does,
 * they name a location; elsewhere its own names stay, in the DETAIL asked for.
 */
bool import_names(struct profile *profile, struct dsos *dsos, uint32_t detail);

#endif
