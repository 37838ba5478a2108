/*
 * Makes a profile smaller, in place. Totals never change. Each call is false, and has done
 * nothing, if it lacks the memory for one number per entry.
 */
#ifndef REPORT_PRUNE_H
#define REPORT_PRUNE_H

#include "report/profile.h"

/* Merges locations that the caller has made equal, and drops those that nothing refers to. */
bool prune_locations(struct profile *profile);

/* Replaces the chains of callers that have fewer than LEAST samples by a marker. */
bool prune_paths(struct profile *profile, uint64_t least);

/* Merges the sampled addresses that have fewer than LEAST samples into one for each object. */
bool prune_leaves(struct profile *profile, uint64_t least);

/* Merges the locations that have the same frames, for views that show no addresses. */
bool prune_alike(struct profile *profile);

/* How many different locations were sampled, as against called from. */
uint32_t prune_count_leaves(const struct profile *profile);

#endif
