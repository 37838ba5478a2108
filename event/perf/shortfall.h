/*
 * CPU time that gave no sample. The events that track a scope also time it, so what its samples
 * leave unexplained is known: that was lost in a full ring, or spent by tasks that ended before
 * their next sample was due.
 */
#ifndef EVENT_PERF_SHORTFALL_H
#define EVENT_PERF_SHORTFALL_H

#include "event/perf/cpu_events.h"

struct shortfall {
	struct cpu_events *events;
	struct record_sink sink; /* for what it makes */
	uint64_t period; /* of the first event, if that is a clock */
	uint64_t run_delay; /* how long we had waited for a CPU in all, when we last looked */
	uint64_t forgotten_delay; /* the part of that which cannot explain a full ring any more */
	uint64_t forget_at;
	uint32_t exits; /* since brief tasks were last told of */
	bool has_told; /* of any */
};

void shortfall_init(struct shortfall *shortfall, struct cpu_events *events,
		    struct record_sink sink);

/* Takes note of a record about the scope. False if it is to be held back. */
bool shortfall_note(struct shortfall *shortfall, struct channel *from, const struct record *record);

/* Tells the sink of what has gone unsampled up to TIME. Call it when the rings are empty. */
void shortfall_settle(struct shortfall *shortfall, uint64_t time);

/* Takes note of a sample that helped to fill its ring. */
void shortfall_note_filler(struct channel *from, const struct record *sample);

/* Call it before each round, or small waits would add up to a cause over a long capture. */
void shortfall_forget_old_waits(struct shortfall *shortfall, uint64_t now);

/* After a ring was full: says so if that was because we were given no CPU. */
void shortfall_find_cause(struct shortfall *shortfall);

#endif
