/*
 * Sums a profile with time off the CPU by groups of like threads: those that have one name but
 * for a number at its end, start in one function, and either all idle or all do not.
 */
#ifndef REPORT_VIEW_GROUPS_H
#define REPORT_VIEW_GROUPS_H

#include "report/view/trail.h"

enum spent {
	SPENT_RUNNING,
	SPENT_PREEMPTED,
	SPENT_STALLED, /* waiting for a lock or a disk */
	SPENT_WAITING, /* for anything else */
	SPENT_COUNT
};

struct thread_group {
	char stem[16]; /* of the name */
	struct label root;
	uint32_t is_idle;
	uint32_t comm; /* a string; 0 if the names differ */
	uint32_t threads; /* 0 if the profile does not tell them apart */
	uint64_t spent[SPENT_COUNT], total;
};

struct thread_groups {
	struct table members, groups;
	uint32_t *order; /* the busiest first, then those that idle, then those with little time */
	uint64_t brief; /* how little that is */
};

/* thread_groups_free() is due even on failure, which is for lack of memory. */
bool thread_groups_build(struct thread_groups *groups, const struct trails *trails);
void thread_groups_free(struct thread_groups *groups);

enum spent trail_spent(const struct trail *trail);

/* The number of the group of a trail's thread, or TABLE_NONE. */
uint32_t thread_groups_find(const struct thread_groups *groups, const struct trail *trail);

static inline struct thread_group *thread_group_at(const struct thread_groups *groups,
						   uint32_t number)
{
	return table_at(&groups->groups, number);
}

#endif
