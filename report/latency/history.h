/*
 * What had one CPU while some thread of the target waited for it. Switches say who, exactly; a
 * sample lends its stack to that thread's time since the slice before.
 */
#ifndef REPORT_LATENCY_HISTORY_H
#define REPORT_LATENCY_HISTORY_H

#include "event/process/procfs.h"
#include "report/profile.h"

enum {
	SLICE_DEPTH = 48 /* a deeper stack is cut */
};

/* The name is a copy, as a long watch forgets its strings now and then. */
struct runner {
	uint32_t pid, tid;
	char comm[COMM_SIZE];
};

/* Time that one thread ran. */
struct slice {
	uint64_t until, sampled_at; /* in a history, where it starts at the end of the last */
	uint64_t length; /* as a part of a wait */
	struct runner runner;
	enum activity activity;
	uint32_t samples, depth;
	bool is_overdue; /* a part without a stack, though it was long enough for one */
	struct location *keys; /* its own */
};

/* The latest slices. All but `capacity` and `period` start as zero. */
struct history {
	struct slice *slices;
	uint64_t period; /* of the samples */
	uint32_t capacity, count, next;
};

/* Adds a copy of SLICE, whose depth is 0 if it ends at a switch. */
void history_add(struct history *history, const struct slice *slice);

/* Appends to PARTS what ran between two times, as far as it is known and memory allows. */
void history_explain(const struct history *history, uint64_t from, uint64_t to,
		     struct array *parts);

/* For when the objects that its stacks refer to are gone. */
void history_forget_stacks(struct history *history);

void history_free(struct history *history);
void parts_free(struct array *parts);

#endif
