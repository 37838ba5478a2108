/* Where each thread was at one moment: what `stacks` puts in a profile, in the place of counts. */
#ifndef REPORT_THREADS_H
#define REPORT_THREADS_H

#include "base/table.h"

/* The name of such a profile's one event. */
#define THREADS_EVENT "threads"

/* A fact is a number or one of the profile's strings, and 0 if it is not known. */
enum fact {
	FACT_TID,
	FACT_PID,
	FACT_COMM,
	FACT_PROCESS,
	FACT_STATE, /* as ps shows it. Threads are alike if all from here on is the same. */
	FACT_CALL,
	FACT_KERNEL, /* functions, innermost first, with a space between them */
	FACT_MUTEX,
	FACT_OWNER,
	FACT_OWNER_GONE,
	FACT_SIGNAL, /* by name, as the numbers differ between CPUs */
	FACT_CAUSE,
	FACT_ADDRESS,
	FACT_SENDER,
	FACT_OMITTED, /* how many frames MARKER_PRUNED stands for */
	FACT_WHY_CUT,
	FACT_COUNT
};

struct fact_kind {
	const char *name; /* in JSON, and as a label in a pprof file */
	bool is_text;
};

extern const struct fact_kind fact_kinds[FACT_COUNT];

struct thread {
	uint32_t facts[FACT_COUNT];
	uint32_t stack; /* its innermost link; 0 if it has no user stack */
	uint32_t next_alike; /* this and the next count from 1, and are set by threads_relate() */
	uint32_t cycle; /* the thread that leads the cycle of waits that this one is part of */
	bool follows_alike;
};

/* One frame of a stack. Links count from 1, and equal stacks have the same. */
struct link {
	uint32_t caller, location;
};

/* A zeroed struct is empty. */
struct threads {
	struct table all, links;
};

/* Adds a thread whose stack is DEPTH LOCATIONS, innermost first. False without memory. */
bool threads_add(struct threads *threads, const uint32_t facts[FACT_COUNT],
		 const uint32_t *locations, uint32_t depth);

/* Finds the threads that are alike, and the cycles. False without memory. */
bool threads_relate(struct threads *threads);

/* The thread that holds the mutex which THREAD waits for; NULL if it is not among them. */
struct thread *threads_owner(const struct threads *threads, const struct thread *thread);

void threads_free(struct threads *threads);

static inline struct thread *threads_at(const struct threads *threads, uint32_t index)
{
	return (struct thread *)threads->all.items + index;
}

static inline const struct link *threads_link(const struct threads *threads, uint32_t number)
{
	return (const struct link *)threads->links.items + number - 1;
}

#endif
