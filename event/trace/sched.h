/*
 * Reads the records of a capture with --latency. Its first event is a clock on all CPUs. Then come
 * the tracepoints sched_switch, sched_wakeup and sched_wakeup_new, or in their place one event
 * that asks for records of switches. Two more kinds of record carry SWITCH_EVENT's ID: a COMM
 * marks its thread, as `enum latency_target` means it, and a LOST says that any thread may have
 * run unseen since the record before it.
 */
#ifndef EVENT_TRACE_SCHED_H
#define EVENT_TRACE_SCHED_H

#include "event/record.h"

enum {
	SWITCH_EVENT = 1,
	SCHED_EVENT_COUNT = 3,
	SCHED_FIELD_LIMIT = 3
};

/* What one record says. A thread is NO_PID where it says nothing. */
struct sched_change {
	uint32_t leaving, arriving; /* of the record's CPU */
	uint32_t woken, woken_cpu;
	bool is_preempted; /* the one that leaves could have run on */
};

/* Where the tracepoints have their fields. A zeroed struct has yet to look. */
struct sched_layout {
	struct sched_field {
		uint16_t offset, size;
	} fields[SCHED_EVENT_COUNT][SCHED_FIELD_LIMIT];
};

/* RECORD is a sample of any event but the clock, or a switch. False if it cannot be read. */
bool sched_decode(struct sched_layout *layout, const struct recording *recording,
		  const struct record *record, struct sched_change *change);

#endif
