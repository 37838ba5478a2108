/* The kernel's lists of kprobes and uprobes. */
#ifndef EVENT_TRACE_PROBES_H
#define EVENT_TRACE_PROBES_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/out.h"

/* True if LINE is in the kernel's own syntax: "p:GROUP/NAME PLACE ARG...", or "r:" for a return. */
bool probe_is_definition(const char *line);

/* Adds all of LINES, each of which ends in a NUL, and lists them to OUT; or adds none. */
bool probes_add(const struct bytes *lines, struct out *out, struct error *error);

/* Lists the probes that match a comma-separated list of [GROUP:]NAME globs, and may remove them. */
bool probes_list(const char *patterns, bool remove, struct out *out, struct error *error);

#endif
