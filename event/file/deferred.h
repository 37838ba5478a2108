/*
 * A kernel may put off the user part of a call chain until the thread returns to user code. The
 * sample's chain then ends in a cookie, and a later record has the same cookie and the frames.
 */
#ifndef EVENT_FILE_DEFERRED_H
#define EVENT_FILE_DEFERRED_H

#include "event/record.h"

/* Where the input has one such record. */
struct deferred_chain {
	uint64_t cookie, tid;
	uint64_t offset, time;
};

struct deferred {
	struct table chains; /* of struct deferred_chain */
	uint32_t kept; /* how many there were after the last clearing */
	struct bytes joined;
};

void deferred_init(struct deferred *deferred);
void deferred_free(struct deferred *deferred);

/* Notes a RECORD_CALLCHAIN_DEFERRED that lies at OFFSET. False without memory. */
bool deferred_note(struct deferred *deferred, const struct record *record, uint64_t offset);

/* True if RECORD is a sample that lacks its user frames. *OFFSET is where they are, or 0. */
bool deferred_find(const struct deferred *deferred, const struct recording *recording,
		   const struct record *record, uint64_t *offset);

/* Replaces the cookie of such a SAMPLE by FRAMES, until the next call. False without memory. */
bool deferred_join(struct deferred *deferred, const struct recording *recording,
		   struct record *sample, struct span frames);

/* Says that every sample before TIME has been joined. */
void deferred_forget(struct deferred *deferred, uint64_t time);

#endif
