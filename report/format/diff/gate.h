/* Says whether a settled comparison shows a regression. */
#ifndef REPORT_FORMAT_DIFF_GATE_H
#define REPORT_FORMAT_DIFF_GATE_H

#include "report/format/diff/diff.h"

enum verdict {
	VERDICT_NONE, /* there is no gate */
	VERDICT_PASS,
	VERDICT_REGRESSION,
	VERDICT_UNFIT /* the captures cannot tell */
};

struct gate {
	double limit; /* on growth, in percent of the old total */
	enum verdict verdict;
};

/* True if CHANGE counts for the gate, and has grown beyond noise and beyond LIMIT. */
bool gate_stops(const struct diff *diff, const struct change *change, double limit);

/* The first such change, or NULL. */
const struct change *gate_find(const struct diff *diff, double limit);

/* Says on stderr what has failed the gate, or what it may have let through. */
void gate_explain(const struct diff *diff, const struct gate *gate);

#endif
