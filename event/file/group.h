/*
 * With `perf record -e '{a,b}:S'`, only the first event is sampled, and each sample carries the
 * running counts of all. It stands for one sample of every event whose count has grown.
 */
#ifndef EVENT_FILE_GROUP_H
#define EVENT_FILE_GROUP_H

#include "event/record.h"

/* A counter as it was last read. */
struct group_count {
	uint64_t id;
	uint64_t tid; /* 0 unless each thread counts by itself */
	uint64_t value;
};

/* Goes through the members of one sample. */
struct group {
	const struct recording *recording;
	const struct record *leader;
	struct table *counts; /* of struct group_count; lasts from sample to sample */
	struct reader in;
	bool out_of_memory;
};

/* False if RECORD is no sample with counts that say whose they are. */
bool group_start(struct group *group, const struct recording *recording,
		 const struct record *record, struct table *counts);

/* Gives the next member's sample, with the growth of its count as the period. */
bool group_next(struct group *group, struct record *member);

#endif
