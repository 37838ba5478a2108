/* From a probe as perf spells it to the lines that the kernel takes. */
#ifndef CMD_PROBE_DEFINE_H
#define CMD_PROBE_DEFINE_H

#include "base/bytes.h"
#include "cmd/probe/place.h"

struct probe_target {
	struct binary *binary; /* NULL for a kernel of which there is only a list of symbols */
	const char *kallsyms;
	bool in_kernel;
};

/* SPEC is [[GROUP:]NAME=]PLACE [ARG...]. Adds a line and a NUL to LINES for each of its points. */
bool define_probe(const struct probe_target *target, const char *spec, struct bytes *lines,
		  struct error *error);

#endif
