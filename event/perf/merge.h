/* Takes the records out of the CPUs' rings, in order of time. */
#ifndef EVENT_PERF_MERGE_H
#define EVENT_PERF_MERGE_H

#include "event/perf/cpu_events.h"
#include "event/perf/recheck.h"

struct merge {
	struct cpu_events *events;
	struct recheck *recheck; /* is told when the last record of a full ring has gone by */
	struct record_sink sink; /* cannot stop a round */
	uint8_t *scratch; /* for two records of RECORD_SIZE_LIMIT bytes */
	struct table renamings; /* those that were seen ahead in this round */
};

/* One round. The latest records wait for the next, unless EVERYTHING is asked for. */
void merge_rings(struct merge *merge, bool everything);

/* For the sink: whether the rings hold a new name for RECORD's thread that is later than RECORD. */
bool merge_renames_later(struct merge *merge, const struct record *record, bool by_exec);

#endif
