/*
 * Makes a profile smaller, in place. Totals never change. Each call is false, and has done
 * nothing, if it lacks the memory for one number per entry.
 */
#ifndef REPORT_PRUNE_H
#define REPORT_PRUNE_H

#include "elf/dso.h"
#include "report/profile.h"

/* Merges locations that the caller has made equal, and drops those that nothing refers to. */
bool prune_locations(struct profile *profile);

/* Merges contexts that the caller has made equal. */
bool prune_contexts(struct profile *profile);

/* A sample that has a name, or may yet get one, is worth this many that have none. */
enum {
	NAMED_WORTH = 64
};

/*
 * Merges the sampled addresses that are worth less than LEAST into one for each object. An
 * address in a file counts as having no name if names_merge_functions() left it as it was.
 */
bool prune_leaves(struct profile *profile, const struct dsos *dsos, uint64_t least);

/* Merges the locations that have the same frames, for views that show no addresses. */
bool prune_alike(struct profile *profile);

/* How many different locations were sampled, as against called from. */
uint32_t prune_count_leaves(const struct profile *profile);

#endif
