/*
 * Puts the records of a file in order of time without copying them. A file is a series of runs,
 * each a stretch that one CPU wrote in order, so memory follows the runs, not the records.
 */
#ifndef EVENT_FILE_ORDER_H
#define EVENT_FILE_ORDER_H

#include "base/array.h"

struct run {
	uint64_t time; /* of its first record */
	uint64_t offset, end; /* in the file */
};

/* A zeroed struct is empty. */
struct order {
	struct array heap; /* of struct run, earliest first */
	struct run growing; /* the run that the next record may extend */
	uint64_t last_time; /* of the record last added */
};

/* Notes a record. Records are added in the order of the file. */
bool order_add(struct order *order, uint64_t time, uint64_t offset, uint64_t size);

/* Makes all that was added visible to order_first(). */
bool order_settle(struct order *order);

/* The run whose first record is the earliest, or NULL. Of equal times, the file's order holds. */
struct run *order_first(struct order *order);

/* To be called after the first run's `offset` and `time` were moved on to its next record. */
void order_advance(struct order *order);

/* The least offset that is still waiting, or OTHERWISE. */
uint64_t order_oldest_offset(const struct order *order, uint64_t otherwise);

void order_free(struct order *order);

#endif
