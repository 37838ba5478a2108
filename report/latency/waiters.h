/* The threads whose waits for a CPU count, each with a tally of them. */
#ifndef REPORT_LATENCY_WAITERS_H
#define REPORT_LATENCY_WAITERS_H

#include "base/tree.h"
#include "report/latency/histogram.h"
#include "report/latency/history.h"

enum {
	EXITED_WAITERS = 64 /* that keep a tally of their own: those with the longest waits */
};

struct waiter {
	struct tree_node node;
	struct runner who; /* all but the tid are as of its last wait */
	struct delay wait; /* under way, unless `at` is 0 */
	struct delay longest; /* with the count of all */
	struct histogram *histogram; /* NULL until it has a tally */
	bool is_marked, has_exited;
};

/* All but `histograms_left` start as zero. */
struct waiters {
	struct tree_node *by_tid;
	struct waiter *exited[EXITED_WAITERS];
	struct waiter others; /* stands for all that have no tally of their own */
	uint32_t histograms_left;
};

/* The one with the least number from TID on, or NULL. */
struct waiter *waiters_from(const struct waiters *waiters, uint64_t tid);

struct waiter *waiters_find(const struct waiters *waiters, uint32_t tid);

/* The same, but adds it if it is new. NULL without memory. */
struct waiter *waiters_get(struct waiters *waiters, uint32_t tid);

/* Counts WAITER's wait, whose length is known. */
void waiters_count(struct waiters *waiters, struct waiter *waiter);

/* Notes an exit. Gives the thread that has to make room for it, or NULL. */
struct waiter *waiters_exit(struct waiters *waiters, struct waiter *waiter);

/* Frees WAITER, and leaves its tally to the others. */
void waiters_remove(struct waiters *waiters, struct waiter *waiter);

/* Adds the tallies to PROFILE's list of threads. False without memory. */
bool waiters_report(const struct waiters *waiters, struct profile *profile);

/* Empties the tallies. */
void waiters_restart(struct waiters *waiters);

void waiters_free(struct waiters *waiters);

#endif
