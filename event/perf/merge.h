/* Takes the records out of the CPUs' rings, in order of time. */
#ifndef EVENT_PERF_MERGE_H
#define EVENT_PERF_MERGE_H

#include "event/perf/cpu_events.h"
#include "event/perf/recheck.h"

struct merge {
	struct cpu_events *events;
	struct recheck *recheck; /* is told from where on tracking may have gaps */
	struct record_sink sink; /* cannot stop a round */
	uint8_t *scratch; /* for a record of RECORD_SIZE_LIMIT bytes */
	struct channel *from; /* for the sink: where its record comes from */
	uint64_t round; /* how many have begun */
	uint64_t until; /* the time of the round's last record */
	uint32_t copy_size; /* of the stack, in each sample */
	bool samples_full, tracking_full; /* such a ring was too full for more before this round */
};

/* Begins a round. The latest records are left for the next, unless EVERYTHING is asked for. */
void merge_begin(struct merge *merge, bool everything);

/* Gives the sink the round's records. */
void merge_drain(struct merge *merge);

/* True if every fork, exec and mapping up to this moment has been given to the sink. */
bool merge_is_up_to_date(const struct merge *merge);

#endif
