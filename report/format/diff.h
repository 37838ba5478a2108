/* Compares the CPU time of two sets of captures, function by function. */
#ifndef REPORT_FORMAT_DIFF_H
#define REPORT_FORMAT_DIFF_H

#include "base/out.h"
#include "report/view/view.h"

enum side {
	OLD,
	NEW,
	SIDES
};

/* One row of the result. Weights are means over a side's captures. */
struct change {
	uint32_t name; /* a string: the function, or the object of unnamed code */
	uint32_t kind;
	double mean[SIDES];
	double squares; /* of each capture's weight, summed */
	double variance; /* of the difference of the means, from counting alone */
	double growth, noise;
};

/* A zeroed struct is ready for use. */
struct diff {
	struct strings strings;
	struct table cells; /* a weight for each row and capture */
	struct table changes; /* in the order shown, once settled */
	uint32_t captures[SIDES];
	uint32_t event; /* a string: the first capture's */
	bool is_clock;
};

/*
 * Adds the main event of a profile that was counted by symbol, context and pid. All old captures
 * come first. SAMPLES is set to how many were of CPU time. False without memory.
 */
bool diff_add(struct diff *diff, enum side side, const struct view *view,
	      const struct profile *profile, uint64_t *samples);

/* Works out the changes, once both sides have a capture. False without memory. */
bool diff_settle(struct diff *diff);

/* BRIEF leaves out all but the top rows. */
void diff_write(struct out *out, const struct diff *diff, bool brief);

/*
 * Says on stderr what has grown, beyond noise, by more than MILLIONTHS of the old total, and is
 * true if anything has.
 */
bool diff_finds_regression(const struct diff *diff, uint64_t millionths);

void diff_free(struct diff *diff);

#endif
