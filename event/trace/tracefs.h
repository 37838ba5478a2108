/* The kernel's tracing file system, which describes tracepoints. */
#ifndef EVENT_TRACE_TRACEFS_H
#define EVENT_TRACE_TRACEFS_H

#include "base/bytes.h"
#include "base/error.h"
#include "event/recording.h"

/*
 * A descriptor for the top folder of tracefs, or -1. Where it is not mounted, root gets a mount
 * that nothing else can see and that goes away with the descriptor.
 */
int tracefs_open(struct error *error);

/* Appends the file at PATH below the folder DIRECTORY. */
bool tracefs_read(int directory, const char *path, struct bytes *into);

/* Adds the tracepoints that match "SYSTEM:NAME", which may hold wildcards, with ATTR's flags. */
bool tracefs_add_events(struct recording *recording, const char *pattern,
			const struct event_attr *attr, struct error *error);

#endif
