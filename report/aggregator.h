/*
 * Adds stacks to a profile, and prunes it when it is full. A ring of stack copies fills in a few
 * hundredths of a second, so pruning goes in steps, and meanwhile new stacks wait in a backlog.
 */
#ifndef REPORT_AGGREGATOR_H
#define REPORT_AGGREGATOR_H

#include "report/stack.h"

/* The first three fields are the caller's to set; the others start as zero. */
struct aggregator {
	struct profile *profile;
	struct session *session;
	bool needs_addresses; /* they are shown, so they stay as long as they can */
	struct array backlog; /* of struct location, each stack after its description */
	uint32_t stage;
	uint64_t least_path, least_leaf; /* the samples that were needed to stay, last time */
	bool full; /* pruning has failed; samples only go into the totals */
};

/* A stack with its owner and worth. */
struct counted {
	struct context context;
	uint32_t depth;
	uint64_t samples, weight;
};

/* KEYS are the locations of the stack, innermost first. */
void aggregator_add(struct aggregator *aggregator, const struct counted *counted,
		    const struct location *keys);

/* Adds to the totals of its event what is true of any kind of sample. */
void totals_add(struct totals *totals, const struct counted *counted, enum stack_end end);

/* Takes one step of any pruning that is under way. True if more are due. */
bool aggregator_step(struct aggregator *aggregator);

#endif
