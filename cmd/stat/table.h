/* Sums the readings of several runs, and prints them in the layout of `perf stat`. */
#ifndef CMD_STAT_TABLE_H
#define CMD_STAT_TABLE_H

#include "base/out.h"
#include "event/perf/counters.h"

/* The mean of a series and its spread, by Welford's method. */
struct series {
	double mean, squares;
};

struct tally {
	struct series count;
	uint64_t enabled, running;
	bool supported;
};

struct stat_table {
	const struct recording *recording;
	const char *separator; /* NULL for aligned columns */
	struct tally *tallies; /* for each event */
	struct series elapsed; /* nanoseconds */
	uint32_t runs;
};

void stat_table_add(struct stat_table *table, const struct reading *readings, uint64_t elapsed);

void stat_table_clear(struct stat_table *table);

/* One line for each event. Unless TIME is 0, each starts with that many nanoseconds. */
void stat_table_write(const struct stat_table *table, uint64_t time, struct out *out);

void stat_table_write_elapsed(const struct stat_table *table, struct out *out);

#endif
