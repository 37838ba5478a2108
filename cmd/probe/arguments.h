/* A probe's list of arguments at one point. */
#ifndef CMD_PROBE_ARGUMENTS_H
#define CMD_PROBE_ARGUMENTS_H

#include "base/bytes.h"
#include "cmd/probe/fetch.h"

struct arguments {
	struct bytes text; /* " name=fetch:type" for each */
	struct bytes shape; /* the same without the fetches; one event has one shape */
	struct bytes names; /* that are taken, each with its NUL */
	uint32_t count, missing; /* how many can be fetched, and how many cannot */
	bool is_refused; /* one of those was named, and not just part of $params or $vars */
	struct error problem; /* with the last of them */
};

/* Replaces ARGUMENTS by those in WORDS, which blanks separate. POINT is NULL without DWARF. */
void arguments_write(struct arguments *arguments, const char *words, struct site *site,
		     const struct point *point);

#endif
