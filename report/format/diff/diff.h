/* Compares the time of two sets of captures, function by function. */
#ifndef REPORT_FORMAT_DIFF_DIFF_H
#define REPORT_FORMAT_DIFF_DIFF_H

#include "report/view/view.h"

enum side {
	OLD,
	NEW,
	SIDES
};

enum change_kind {
	/* The sums are always there, and are the first changes. */
	SUM_ON_CPU,
	SUM_OFF_CPU,
	SUM_WALL, /* of those two */
	SUM_DURATION, /* never per second */
	SUM_COUNT,

	CHANGE_USER = SUM_COUNT,
	CHANGE_KERNEL,
	CHANGE_UNNAMED,
	CHANGE_WAIT, /* these two only with `wall` */
	CHANGE_PREEMPTED
};

enum trend {
	TREND_GREW,
	TREND_SHRANK,
	TREND_NOISE
};

/* One row of the result. Weights are means over a side's captures. */
struct change {
	uint32_t name; /* a string: the function, or the object of unnamed code */
	uint32_t kind;
	double mean[SIDES];
	double squares; /* of each capture's weight, summed */
	double variance; /* of the difference of the means, from counting alone */
	double growth, noise;
	enum trend trend;
};

/* Why a capture cannot vouch for a build. */
enum flaw {
	FLAW_NONE,
	FLAW_FEW_SAMPLES,
	FLAW_LOST_SAMPLES
};

struct diff_capture {
	const char *path;
	enum side side;
	enum flaw flaw; /* the caller's to set */
	uint64_t samples; /* that count in the total */
	uint64_t duration; /* 0 if unknown */
	bool has_waits;
};

/* A zeroed struct is ready for use. */
struct diff {
	bool wall; /* the total has time off the CPU too */
	bool per_second; /* weights are divided by their capture's duration, which must be known */
	struct strings strings;
	struct table cells; /* a weight for each row and capture */
	struct table changes; /* in the order shown, once settled */
	struct array captures;
	uint32_t counts[SIDES]; /* of the captures */
	uint32_t event; /* a string: the first capture's */
	bool is_clock;
};

/*
 * Adds the main event of a profile that was counted by symbol, context and pid. All old captures
 * come first. NULL without memory.
 */
struct diff_capture *diff_add(struct diff *diff, enum side side, const char *path,
			      const struct view *view, const struct profile *profile);

/* Works out the changes, once both sides have a capture. False without memory. */
bool diff_settle(struct diff *diff);

static inline struct change *diff_change(const struct diff *diff, uint32_t index)
{
	return (struct change *)diff->changes.items + index;
}

static inline const struct change *diff_total(const struct diff *diff)
{
	return diff_change(diff, diff->wall ? SUM_WALL : SUM_ON_CPU);
}

static inline const struct diff_capture *diff_capture_at(const struct diff *diff, uint32_t index)
{
	return (const struct diff_capture *)diff->captures.items + index;
}

static inline bool change_is_on_both_sides(const struct change *change)
{
	return change->mean[OLD] > 0 && change->mean[NEW] > 0;
}

/* WEIGHT in percent of a side's total. */
double diff_share(const struct diff *diff, double weight, enum side side);

/* True if every capture says how long it took. */
bool diff_has_durations(const struct diff *diff);

void diff_free(struct diff *diff);

#endif
