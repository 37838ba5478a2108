/* A profile as pprof's profile.proto, both ways. docs/pprof.md says what goes into which field. */
#ifndef REPORT_FORMAT_PPROF_PPROF_H
#define REPORT_FORMAT_PPROF_PPROF_H

#include "base/bytes.h"
#include "base/error.h"
#include "report/view/view.h"

/*
 * Replaces the contents of OUT by the gzipped profile. False if that would take more than LIMIT
 * bytes, or if memory ran out, which OUT's `failed` shows.
 */
bool pprof_write(struct bytes *out, const struct view *view, const struct profile *profile,
		 uint64_t limit);

/* Thins the stacks that have fewer than LEAST samples. False without memory. */
typedef bool pprof_pruner(struct profile *profile, uint64_t least);

/*
 * Fills an empty profile from DATA, which is no longer gzipped, with the samples and the
 * contexts that VIEW asks for. PRUNE keeps the stacks to the profile's budget; names and self
 * counts are kept whatever they take. NAME is for messages.
 */
bool pprof_read(struct span data, const char *name, const struct view *view,
		struct profile *profile, pprof_pruner *prune, struct error *error);

/* True if DATA is a series of protobuf fields with a table of strings among them. */
bool pprof_recognize(struct span data);

#endif
