#include "event/perf/cpu_events.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"
#include "event/process/signals.h"

enum {
	POLL_LIMIT = 256
};

/* What came of opening one event on every CPU and thread. */
struct tally {
	uint32_t opened, refused_cpus;
	int cause; /* errno of the last refusal */
	bool ring_refused;
};

static struct cpu_slot *cpu_at(const struct cpu_events *events, uint32_t index)
{
	return (struct cpu_slot *)events->cpus.items + index;
}

static struct event_attr tracker_attr(const struct cpu_events *events)
{
	const struct event_attr *first = &recording_event(events->recording, 0)->attr;
	uint64_t kept = TRACKING_FLAGS | ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID;

	/* Without a period it never samples, so any software event does where there is no dummy. */
	return (struct event_attr){
		.type = TYPE_SOFTWARE,
		.config = events->abilities->has_dummy ? SOFTWARE_DUMMY : SOFTWARE_EMULATION_FAULTS,
		.sample_type =
			first->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU),
		.read_format = READ_TIME_ENABLED | READ_ID,
		.flags = (first->flags & kept) | ATTR_EXCLUDE_KERNEL |
			 (events->scope->whole_cpus ? 0 : ATTR_INHERIT) |
			 (events->scope->from_exec ? ATTR_DISABLED | ATTR_ENABLE_ON_EXEC : 0),
		.clock = first->clock,
	};
}

static bool note_id(struct cpu_events *events, int fd, uint32_t event)
{
	uint64_t values[3]; /* the count, for a tracker its time, and the ID */
	ssize_t size;

	if (events->recording->events.count == 1)
		return true;
	size = read(fd, values, sizeof(values));
	return size >= 16 && recording_add_id(events->recording, values[size / 8 - 1], event);
}

/* Sends the records of FD to the CPU's ring, which the first event on that CPU makes. */
static int attach(struct cpu_events *events, struct cpu_slot *cpu, struct event_fd entry,
		  uint32_t event, struct tally *tally)
{
	const struct event_fd *owner;

	if (!array_append(&cpu->fds, &entry, 1, sizeof(entry))) {
		close(entry.fd);
		return ENOMEM;
	}
	owner = cpu->fds.items;
	if (owner->fd != entry.fd) {
		if (ioctl(entry.fd, IOCTL_SET_OUTPUT, owner->fd))
			return errno;
	} else if (!ring_map(&cpu->ring, entry.fd, events->ring_size)) {
		tally->ring_refused = true;
		return errno;
	}
	tally->opened++;
	return note_id(events, entry.fd, event) ? 0 : ENOMEM;
}

static int open_fitted(const struct cpu_events *events, struct event_attr attr, int32_t pid,
		       uint32_t cpu)
{
	attr.flags |= ATTR_WATERMARK;
	attr.wakeup = events->ring_size / 4;
	return abilities_open(events->abilities, attr, pid, (int32_t)cpu);
}

/* Opens ATTR on one CPU, for each thread in scope. False if that failed for good. */
static bool open_on_cpu(struct cpu_events *events, struct cpu_slot *cpu,
			const struct event_attr *attr, uint32_t event, struct tally *tally)
{
	const struct scope *scope = events->scope;
	const struct scope_thread *threads = scope->threads.items;
	bool samples = attr->period != 0;

	for (uint32_t i = 0; i < (scope->whole_cpus ? 1 : scope->threads.count); i++) {
		int fd;

		if (samples && !scope->whole_cpus && !threads[i].measured)
			continue;
		fd = open_fitted(events, *attr, scope->whole_cpus ? -1 : (int32_t)threads[i].tid,
				 cpu->number);
		if (fd >= 0) {
			int cause =
				attach(events, cpu, (struct event_fd){ fd, samples }, event, tally);

			if (!cause)
				continue;
			tally->cause = cause;
			return false;
		}
		tally->cause = -fd;
		if (fd == -ENOENT || fd == -EINVAL || fd == -ENODEV) {
			/* An offline CPU, or a kind of core that lacks the event. */
			tally->refused_cpus += fd != -ENODEV;
			return true;
		}
		if (!scope_can_do_without(scope, -fd))
			return false;
	}
	return true;
}

static bool explain(const struct cpu_events *events, const char *name, const struct tally *tally,
		    struct error *error)
{
	if (tally->ring_refused)
		return fail(error,
			    "cannot map a ring of %u KiB: %s; raise kernel.perf_event_mlock_kb "
			    "or `ulimit -l`",
			    events->ring_size >> 10, strerror(tally->cause));
	return abilities_explain_scope(events->abilities, events->scope, name, tally->cause, error);
}

/* Opens event number INDEX, or the tracker if that is the number of events, on some CPUs. */
static bool open_event(struct cpu_events *events, uint32_t index, uint32_t first_cpu,
		       uint32_t cpu_count, struct tally *tally, struct error *error)
{
	bool tracker = index == events->recording->events.count;
	const struct event *event = recording_event(events->recording, tracker ? 0 : index);
	struct event_attr attr = tracker ? tracker_attr(events) : event->attr;

	*tally = (struct tally){ 0 };
	if (!tracker && events->separate_tracking)
		attr.flags &= ~TRACKING_FLAGS;
	if (!tracker && events->enabled)
		attr.flags &= ~ATTR_DISABLED;
	for (uint32_t i = first_cpu; i < first_cpu + cpu_count; i++) {
		struct cpu_slot *cpu = cpu_at(events, i);

		if ((tracker || scope_measures_cpu(events->scope, cpu->number)) &&
		    !open_on_cpu(events, cpu, &attr, tracker ? 0 : index, tally))
			return explain(events, event->name, tally, error);
	}
	if (tally->opened && tally->refused_cpus)
		warn("%s is missing on %u of the CPUs, whose time is left out; -e cpu-clock covers all",
		     event->name, tally->refused_cpus);
	return tally->opened || cpu_count < events->cpus.count ||
	       explain(events, event->name, tally, error);
}

static bool open_events(struct cpu_events *events, uint32_t first_cpu, uint32_t cpu_count,
			struct tally *tally, struct error *error)
{
	for (uint32_t i = 0; i < events->recording->events.count + events->separate_tracking; i++)
		if (!open_event(events, i, first_cpu, cpu_count, tally, error))
			return false;
	return true;
}

static void close_cpu(struct cpu_slot *cpu)
{
	ring_unmap(&cpu->ring);
	for (uint32_t i = 0; i < cpu->fds.count; i++)
		close(((struct event_fd *)cpu->fds.items)[i].fd);
	array_free(&cpu->fds);
	cpu->watched = 0;
	cpu->tracked_for = 0;
}

/* Offline CPUs too: a thread's events must be there before it moves to one that came online. */
bool cpu_events_list_cpus(struct cpu_events *events)
{
	char present[CPU_LIST_SIZE];
	const char *rest = present;
	uint64_t first, last;

	cpus_read("present", present);
	while (ranges_next(&rest, &first, &last))
		for (uint64_t number = first; number <= last && number < CPU_LIMIT; number++) {
			struct cpu_slot cpu = { .number = (uint32_t)number };

			if (!array_append(&events->cpus, &cpu, 1, sizeof(cpu)))
				return false;
		}
	return true;
}

bool cpu_events_open(struct cpu_events *events, bool delayed, struct error *error)
{
	const struct scope *scope = events->scope;
	uint32_t wanted_size = events->ring_size;
	struct tally tally = { 0 };

	abilities_allow_descriptors();
	events->separate_tracking = delayed || scope->whole_cpus || scope->cpus ||
				    !scope->inherit ||
				    (!scope->from_exec &&
				     (recording_event(events->recording, 0)->attr.user_stack_size ||
				      events->recording->off_cpu));
	for (uint32_t i = 0; scope->from_exec && !delayed && i < events->recording->events.count;
	     i++)
		recording_event(events->recording, i)->attr.flags |= ATTR_ENABLE_ON_EXEC;
	while (!open_events(events, 0, events->cpus.count, &tally, error)) {
		if (!tally.ring_refused || events->ring_size <= (uint32_t)getpagesize())
			return false;
		for (uint32_t i = 0; i < events->cpus.count; i++)
			close_cpu(cpu_at(events, i));
		table_clear(&events->recording->ids);
		events->ring_size /= 2;
	}
	if (events->ring_size < wanted_size)
		warn("cannot lock rings of %u KiB; raise kernel.perf_event_mlock_kb or `ulimit -l` "
		     "(using %u KiB)",
		     wanted_size >> 10, events->ring_size >> 10);
	return true;
}

static void switch_sampling(struct cpu_events *events, bool on)
{
	events->enabled = on;
	for (uint32_t i = 0; i < events->cpus.count; i++) {
		const struct array *fds = &cpu_at(events, i)->fds;

		for (uint32_t j = 0; j < fds->count; j++) {
			const struct event_fd *entry = (const struct event_fd *)fds->items + j;

			if (entry->samples)
				ioctl(entry->fd, on ? IOCTL_ENABLE : IOCTL_DISABLE, 0);
		}
	}
}

void cpu_events_enable(struct cpu_events *events)
{
	switch_sampling(events, true);
}

void cpu_events_disable(struct cpu_events *events)
{
	switch_sampling(events, false);
}

/* Goes to the CPU and sets our own name again there, under an event that reports it. */
static void write_to_ring(struct cpu_events *events, struct cpu_slot *cpu)
{
	struct event_attr attr = tracker_attr(events);
	struct tally tally = { 0 };
	cpu_set_t only;
	char name[16];
	int fd;

	attr.flags &= ~(ATTR_INHERIT | ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	CPU_ZERO(&only);
	CPU_SET(cpu->number, &only);
	fd = open_fitted(events, attr, 0, cpu->number);
	if (fd >= 0 && !attach(events, cpu, (struct event_fd){ fd, false }, 0, &tally) &&
	    !sched_setaffinity(0, sizeof(only), &only) && !prctl(PR_GET_NAME, name))
		prctl(PR_SET_NAME, name);
}

void cpu_events_elicit_losses(struct cpu_events *events)
{
	cpu_set_t usual;

	if (sched_getaffinity(0, sizeof(usual), &usual))
		return;
	for (uint32_t i = 0; i < events->cpus.count; i++)
		if (cpu_at(events, i)->crowded && cpu_at(events, i)->fds.count)
			write_to_ring(events, cpu_at(events, i));
	sched_setaffinity(0, sizeof(usual), &usual);
}

/* A CPU's events stay dead when it comes back, and their clocks stand still. */
static bool has_been_offline(struct cpu_slot *cpu)
{
	const struct event_fd *tracker = (struct event_fd *)cpu->fds.items + cpu->fds.count - 1;
	uint64_t values[3], before = cpu->tracked_for;
	bool quiet = cpu->ring.head == cpu->checked_head;

	/* Asking interrupts the CPU, and one that writes records needs no asking. */
	cpu->checked_head = cpu->ring.head;
	if (!quiet || read(tracker->fd, values, sizeof(values)) != sizeof(values))
		return false;
	cpu->tracked_for = values[1];
	return before && cpu->tracked_for == before;
}

bool cpu_events_follow_hotplug(struct cpu_events *events)
{
	char online[CPU_LIST_SIZE];
	bool gained = false;

	if (!events->scope->whole_cpus || events->cpus.count < 2)
		return false;
	cpus_read("online", online);
	for (uint32_t i = 0; i < events->cpus.count; i++) {
		struct cpu_slot *cpu = cpu_at(events, i);
		bool was_open = cpu->fds.count && !has_been_offline(cpu);
		struct error ignored;
		struct tally tally;

		if (!was_open)
			close_cpu(cpu);
		if (!ranges_have(online, cpu->number) ||
		    (!was_open && !open_events(events, i, 1, &tally, &ignored)))
			close_cpu(cpu);
		cpu->follows_gap |= !was_open;
		gained |= !was_open && cpu->fds.count;
	}
	return gained;
}

void cpu_events_wait(struct cpu_events *events, uint64_t timeout)
{
	uint32_t count = MIN(events->cpus.count, POLL_LIMIT);
	struct pollfd fds[POLL_LIMIT];

	for (uint32_t i = 0; i < count; i++) {
		const struct cpu_slot *cpu = cpu_at(events, i);
		const struct event_fd *entries = cpu->fds.items;

		fds[i] = (struct pollfd){ cpu->watched < cpu->fds.count ? entries[cpu->watched].fd
									: -1,
					  POLLIN, 0 };
	}
	signals_wait(fds, count, timeout);
	/* The event of a thread that has exited is always ready. */
	for (uint32_t i = 0; i < count; i++)
		if (fds[i].revents & (POLLHUP | POLLERR))
			cpu_at(events, i)->watched++;
}

void cpu_events_close(struct cpu_events *events)
{
	for (uint32_t i = 0; i < events->cpus.count; i++)
		close_cpu(cpu_at(events, i));
	array_free(&events->cpus);
}
