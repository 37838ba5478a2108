/*
 * The open events of a capture, and two rings for each CPU: one for samples, and a small one for
 * forks, execs and maps, which a flood of samples thus cannot crowd out. Events are always opened
 * per CPU: an inherited event for all CPUs has no ring, and misses one kind of core on mixed chips.
 */
#ifndef EVENT_PERF_CPU_EVENTS_H
#define EVENT_PERF_CPU_EVENTS_H

#include "event/perf/attrs.h"
#include "event/perf/ring.h"

/* A ring, and the events that write to it. */
struct channel {
	uint32_t cpu;
	bool tracks; /* tasks and maps; if not, it has the samples */
	bool crowded; /* the ring has been over half full, so it may have overflowed */
	bool follows_gap; /* the CPU ran without a ring before the next record in it */
	struct ring ring;
	struct array fds; /* of int; the first owns the ring */
	uint32_t watched; /* the one that is polled; those before it have hung up */
	uint32_t filler; /* the thread whose samples took most of the ring when it was full */
	uint32_t filler_lead; /* in bytes */
	uint64_t filled_at; /* the head when the ring was last seen full */
	uint64_t refilled_at; /* the same, seen in the middle of a round; for the next */
	uint64_t checked_head; /* of the ring, at the last look for hot-plugging */
	uint64_t checked_time; /* for which its event had run, when we last asked, plus one */
	uint64_t next_time; /* of the record at the ring's tail, while draining */
	uint64_t accounted; /* how much of channel_time() on this CPU has been told of */
	uint64_t lost; /* samples of any task, which have yet to be told of */
};

struct cpu_events {
	const struct abilities *abilities;
	const struct scope *scope;
	struct recording *recording;
	struct array channels; /* for each CPU the one that tracks, then the one for samples */
	uint32_t ring_size, tracking_size; /* may be halved to fit the mlock allowance */
	/*
	 * The scope is some tasks, but the clock ticks on whole CPUs, and other tasks' samples must
	 * be dropped. A task's own clock starts a whole period when the task does, so it never
	 * samples one that ends sooner.
	 */
	bool wide;
	bool is_size_chosen; /* by the user */
	bool enabled;
};

static inline struct channel *channel_at(const struct cpu_events *events, uint32_t index)
{
	return (struct channel *)events->channels.items + index;
}

static inline uint32_t cpu_events_cpu_count(const struct cpu_events *events)
{
	return events->channels.count / 2;
}

/* Of a channel that tracks: the nanoseconds for which the scope has run on its CPU. */
uint64_t channel_time(const struct channel *channel);

/* Fills `channels` for the CPUs that are present. False without memory. */
bool cpu_events_list_cpus(struct cpu_events *events);

/*
 * The fields up to `ring_size` must be set. Tracking starts now, or at the command's exec. So
 * does sampling if that leaves `enabled` set; otherwise it waits for cpu_events_enable().
 */
bool cpu_events_open(struct cpu_events *events, bool delayed, struct error *error);

void cpu_events_enable(struct cpu_events *events);
void cpu_events_disable(struct cpu_events *events);

/*
 * The kernel reports lost records only along with the next one that fits. This causes such a
 * record in each ring that was crowded. Call it when the rings are empty.
 */
void cpu_events_elicit_losses(struct cpu_events *events);

/*
 * Opens the events for whole CPUs on those that came online. True if tasks may have run untracked
 * there. Call it when the rings are empty.
 */
bool cpu_events_follow_hotplug(struct cpu_events *events);

/* Waits until a ring fills, a signal comes or TIMEOUT nanoseconds pass. */
void cpu_events_wait(struct cpu_events *events, uint64_t timeout);

void cpu_events_close(struct cpu_events *events);

#endif
