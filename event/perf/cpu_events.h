/*
 * The open events of a capture, and one ring for each CPU. Events are always opened per CPU:
 * an inherited event for all CPUs has no ring, and misses one kind of core on mixed chips.
 */
#ifndef EVENT_PERF_CPU_EVENTS_H
#define EVENT_PERF_CPU_EVENTS_H

#include "event/perf/attrs.h"
#include "event/perf/ring.h"

struct event_fd {
	int fd;
	bool samples; /* if not, it only tracks tasks and maps */
};

struct cpu_slot {
	uint32_t number;
	struct ring ring;
	struct array fds; /* of struct event_fd; the first owns the ring */
	uint32_t watched; /* the one that is polled; those before it have hung up */
	bool crowded; /* the ring has been over half full, so it may have overflowed */
	bool follows_gap; /* the CPU ran without a ring before the next record in it */
	uint64_t filled_at; /* the head when the ring was last seen full */
	uint64_t checked_head; /* of the ring, at the last look for hot-plugging */
	uint64_t tracked_for; /* nanoseconds, when we last asked */
	uint64_t next_time; /* of the record at the ring's tail, while draining */
};

struct cpu_events {
	const struct abilities *abilities;
	const struct scope *scope;
	struct recording *recording;
	struct array cpus; /* of struct cpu_slot */
	uint32_t ring_size; /* may be halved while opening, to fit the mlock allowance */
	/*
	 * Tasks and maps are followed by events of their own where they must be known earlier, or
	 * on more CPUs or threads, than samples are taken.
	 */
	bool separate_tracking;
	bool enabled;
};

/* Fills `cpus` with those that are present. False without memory. */
bool cpu_events_list_cpus(struct cpu_events *events);

/* The fields up to `ring_size` must be set. Sampling starts at exec, or at cpu_events_enable(). */
bool cpu_events_open(struct cpu_events *events, bool delayed, struct error *error);

void cpu_events_enable(struct cpu_events *events);
void cpu_events_disable(struct cpu_events *events);

/*
 * The kernel reports lost records only along with the next one that fits. This causes such a
 * record in each ring that was crowded. Call it when the rings are empty.
 */
void cpu_events_elicit_losses(struct cpu_events *events);

/*
 * For whole CPUs: opens events on those that came online, and is true if there was one. Call it
 * when the rings are empty.
 */
bool cpu_events_follow_hotplug(struct cpu_events *events);

/* Waits until a ring fills, a signal comes or TIMEOUT nanoseconds pass. */
void cpu_events_wait(struct cpu_events *events, uint64_t timeout);

void cpu_events_close(struct cpu_events *events);

#endif
