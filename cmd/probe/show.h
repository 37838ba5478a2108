/* What `prof probe` can show, each in perf's layout. */
#ifndef CMD_PROBE_SHOW_H
#define CMD_PROBE_SHOW_H

#include "base/out.h"
#include "cmd/probe/place.h"

/* The source of PLACE, with numbers on the lines that can be probed. FOLDER may be NULL. */
bool show_lines(struct binary *binary, const struct probe_place *place, const char *folder,
		struct out *out, struct error *error);

/* The variables that a probe can fetch at each point of PLACE. */
bool show_variables(struct binary *binary, const struct probe_place *place, struct out *out,
		    struct error *error);

/* The function symbols that match GLOB; or, if it starts with "!", that do not match the rest. */
bool show_functions(struct binary *binary, const char *glob, struct out *out, struct error *error);

#endif
