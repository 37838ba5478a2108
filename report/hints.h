/* What to tell the user about one object, from the causes that were noted in its DSO. */
#ifndef REPORT_HINTS_H
#define REPORT_HINTS_H

#include "report/session.h"

/* The cause and the way out, as up to two clauses. Both are NULL if the cause is not known. */
struct hint {
	const char *text, *more;
};

/* For addresses that have no symbol. */
struct hint hint_for_names(const struct dsos *dsos, const struct dso *dso);

/* For addresses that have no debug information. */
struct hint hint_for_lines(const struct dsos *dsos, const struct dso *dso);

/* For stacks that end early there. */
struct hint hint_for_cuts(const struct session *session, const struct dso *dso);

#endif
