/*
 * Follows a capture with --latency. A wait for a CPU lasts from when a thread is woken or preempted
 * until it runs. One that lost records may have ended unseen is left out.
 */
#ifndef REPORT_LATENCY_LATENCY_H
#define REPORT_LATENCY_LATENCY_H

#include "report/collect.h"

/* Sees every record first. True if nothing else has a use for it. */
bool latency_takes(struct collector *collector, const struct record *record);

/* RECORD is a sample that it did not take, and whose stack has been worked out. */
void latency_sample(struct collector *collector, const struct record *record,
		    enum activity activity);

/* Fills the profile with the result. False without memory. */
bool latency_finish(struct collector *collector);

/* Begins the next window. Waits go on, and keep their stacks unless the objects are FORGOTTEN. */
void latency_restart(struct latency *latency, bool forgotten);

/* Like the last, it takes NULL. */
void latency_free(struct latency *latency);

#endif
