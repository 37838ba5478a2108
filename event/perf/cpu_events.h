/*
 * The open events of a capture, and one ring for each CPU. Events are always opened per CPU:
 * an inherited event for all CPUs has no ring, and misses one kind of core on mixed chips.
 */
#ifndef EVENT_PERF_CPU_EVENTS_H
#define EVENT_PERF_CPU_EVENTS_H

#include "event/perf/attrs.h"
#include "event/perf/ring.h"

struct sampler_fd {
	int fd;
	bool samples; /* if not, it only tracks tasks and maps */
};

struct sampler_cpu {
	uint32_t number;
	struct ring ring;
	struct array fds; /* of struct sampler_fd; the first owns the ring */
	uint32_t watched; /* the one that is polled; those before it have hung up */
	bool crowded; /* the ring has been over half full, so it may have overflowed */
	bool follows_gap; /* the CPU ran without a ring before the next record in it */
	uint64_t filled_at; /* the head when the ring was last seen full */
	uint64_t checked_head; /* of the ring, at the last look for hot-plugging */
	uint64_t tracked_for; /* nanoseconds, when we last asked */
	uint64_t next_time; /* of the record at the ring's tail, while draining */
};

struct sampler {
	const struct abilities *abilities;
	const struct scope *scope;
	struct recording *recording;
	struct array cpus; /* of struct sampler_cpu */
	uint32_t ring_size; /* may be halved while opening, to fit the mlock allowance */
	/*
	 * Tasks and maps are followed by events of their own where they must be known earlier, or
	 * on more CPUs or threads, than samples are taken.
	 */
	bool separate_tracking;
	bool enabled;
};

/* Fills `cpus` with those that are present. False without memory. */
bool sampler_list_cpus(struct sampler *sampler);

/* The fields up to `ring_size` must be set. Sampling starts at exec, or at sampler_enable(). */
bool sampler_open(struct sampler *sampler, bool delayed, struct error *error);

void sampler_enable(struct sampler *sampler);
void sampler_disable(struct sampler *sampler);

/*
 * The kernel reports lost records only along with the next one that fits. This causes such a
 * record in each ring that was crowded. Call it when the rings are empty.
 */
void sampler_elicit_losses(struct sampler *sampler);

/*
 * For whole CPUs: opens events on those that came online, and is true if there was one. Call it
 * when the rings are empty.
 */
bool sampler_follow_hotplug(struct sampler *sampler);

/* Waits until a ring fills, a signal comes or TIMEOUT nanoseconds pass. */
void sampler_wait(struct sampler *sampler, uint64_t timeout);

void sampler_close(struct sampler *sampler);

#endif
