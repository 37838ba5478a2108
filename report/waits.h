/* The threads that are off the CPU, each with the stack at which it left. */
#ifndef REPORT_WAITS_H
#define REPORT_WAITS_H

#include "report/aggregator.h"

struct wait {
	struct tree_node node;
	uint32_t pid, tid, depth;
	uint64_t since; /* the time up to which it has been counted */
	uint64_t unseen; /* what `unseen` of all waits was then */
	int64_t uncounted; /* how much longer the thread had run than its samples stand for */
	struct context context;
	enum stack_end end;
	struct location keys[]; /* as aggregator_add() takes them */
};

/* A zeroed struct is empty. */
struct waits {
	struct tree_node *by_tid;
	uint64_t unseen, gap_end; /* the time in which records were lost, and its latest end */
	uint64_t brief; /* what threads had run beyond their last tick when they ended */
	int64_t uncounted; /* for the wait that the latest record begins */
	/* Each CPU's latest record. More CPUs share these. */
	struct heard {
		uint64_t time;
		uint64_t counted; /* up to when samples cover its thread; 0 unless that runs */
		uint32_t tid;
	} heard[64];
};

/* Replaces any wait of that thread. NULL without memory. */
struct wait *waits_add(struct waits *waits, uint32_t tid, const struct stack *stack,
		       uint32_t first);

/* The wait of the thread with the least number from TID on, or NULL. */
struct wait *waits_from(const struct waits *waits, uint64_t tid);

struct wait *waits_find(const struct waits *waits, uint32_t tid);

/* WAIT may be NULL. */
void waits_remove(struct waits *waits, struct wait *wait);

void waits_free(struct waits *waits);

#endif
