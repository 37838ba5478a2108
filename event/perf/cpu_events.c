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

static struct sampler_cpu *cpu_at(const struct sampler *sampler, uint32_t index)
{
	return (struct sampler_cpu *)sampler->cpus.items + index;
}

static struct event_attr tracker_attr(const struct sampler *sampler)
{
	const struct event_attr *first = &recording_event(sampler->recording, 0)->attr;
	uint64_t kept = TRACKING_FLAGS | ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID;

	/* Without a period it never samples, so any software event does where there is no dummy. */
	return (struct event_attr){
		.type = TYPE_SOFTWARE,
		.config =
			sampler->abilities->has_dummy ? SOFTWARE_DUMMY : SOFTWARE_EMULATION_FAULTS,
		.sample_type =
			first->sample_type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU),
		.read_format = READ_TIME_ENABLED | READ_ID,
		.flags = (first->flags & kept) | ATTR_EXCLUDE_KERNEL |
			 (sampler->scope->whole_cpus ? 0 : ATTR_INHERIT) |
			 (sampler->scope->from_exec ? ATTR_DISABLED | ATTR_ENABLE_ON_EXEC : 0),
		.clock = first->clock,
	};
}

static bool note_id(struct sampler *sampler, int fd, uint32_t event)
{
	uint64_t values[3]; /* the count, for a tracker its time, and the ID */
	ssize_t size;

	if (sampler->recording->events.count == 1)
		return true;
	size = read(fd, values, sizeof(values));
	return size >= 16 && recording_add_id(sampler->recording, values[size / 8 - 1], event);
}

/* Sends the records of FD to the CPU's ring, which the first event on that CPU makes. */
static int attach(struct sampler *sampler, struct sampler_cpu *cpu, struct sampler_fd entry,
		  uint32_t event, struct tally *tally)
{
	const struct sampler_fd *owner;

	if (!array_append(&cpu->fds, &entry, 1, sizeof(entry))) {
		close(entry.fd);
		return ENOMEM;
	}
	owner = cpu->fds.items;
	if (owner->fd != entry.fd) {
		if (ioctl(entry.fd, IOCTL_SET_OUTPUT, owner->fd))
			return errno;
	} else if (!ring_map(&cpu->ring, entry.fd, sampler->ring_size)) {
		tally->ring_refused = true;
		return errno;
	}
	tally->opened++;
	return note_id(sampler, entry.fd, event) ? 0 : ENOMEM;
}

static int open_fitted(const struct sampler *sampler, struct event_attr attr, int32_t pid,
		       uint32_t cpu)
{
	attr.flags |= ATTR_WATERMARK;
	attr.wakeup = sampler->ring_size / 4;
	return abilities_open(sampler->abilities, attr, pid, (int32_t)cpu);
}

/* Opens ATTR on one CPU, for each thread in scope. False if that failed for good. */
static bool open_on_cpu(struct sampler *sampler, struct sampler_cpu *cpu,
			const struct event_attr *attr, uint32_t event, struct tally *tally)
{
	const struct scope *scope = sampler->scope;
	const struct scope_thread *threads = scope->threads.items;
	bool samples = attr->period != 0;

	for (uint32_t i = 0; i < (scope->whole_cpus ? 1 : scope->threads.count); i++) {
		int fd;

		if (samples && !scope->whole_cpus && !threads[i].measured)
			continue;
		fd = open_fitted(sampler, *attr, scope->whole_cpus ? -1 : (int32_t)threads[i].tid,
				 cpu->number);
		if (fd >= 0) {
			int cause = attach(sampler, cpu, (struct sampler_fd){ fd, samples }, event,
					   tally);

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

static bool explain(const struct sampler *sampler, const char *name, const struct tally *tally,
		    struct error *error)
{
	if (tally->ring_refused)
		return fail(error,
			    "cannot map a ring of %u KiB: %s; raise kernel.perf_event_mlock_kb "
			    "or `ulimit -l`",
			    sampler->ring_size >> 10, strerror(tally->cause));
	return scope_explain(sampler->scope, sampler->abilities, name, tally->cause, error);
}

/* Opens event number INDEX, or the tracker if that is the number of events, on some CPUs. */
static bool open_event(struct sampler *sampler, uint32_t index, uint32_t first_cpu,
		       uint32_t cpu_count, struct tally *tally, struct error *error)
{
	bool tracker = index == sampler->recording->events.count;
	const struct event *event = recording_event(sampler->recording, tracker ? 0 : index);
	struct event_attr attr = tracker ? tracker_attr(sampler) : event->attr;

	*tally = (struct tally){ 0 };
	if (!tracker && sampler->separate_tracking)
		attr.flags &= ~TRACKING_FLAGS;
	if (!tracker && sampler->enabled)
		attr.flags &= ~ATTR_DISABLED;
	for (uint32_t i = first_cpu; i < first_cpu + cpu_count; i++) {
		struct sampler_cpu *cpu = cpu_at(sampler, i);

		if ((tracker || scope_measures_cpu(sampler->scope, cpu->number)) &&
		    !open_on_cpu(sampler, cpu, &attr, tracker ? 0 : index, tally))
			return explain(sampler, event->name, tally, error);
	}
	if (tally->opened && tally->refused_cpus)
		warn("%s is missing on %u of the CPUs, whose time is left out; -e cpu-clock covers all",
		     event->name, tally->refused_cpus);
	return tally->opened || cpu_count < sampler->cpus.count ||
	       explain(sampler, event->name, tally, error);
}

static bool open_events(struct sampler *sampler, uint32_t first_cpu, uint32_t cpu_count,
			struct tally *tally, struct error *error)
{
	for (uint32_t i = 0; i < sampler->recording->events.count + sampler->separate_tracking; i++)
		if (!open_event(sampler, i, first_cpu, cpu_count, tally, error))
			return false;
	return true;
}

static void close_cpu(struct sampler_cpu *cpu)
{
	ring_unmap(&cpu->ring);
	for (uint32_t i = 0; i < cpu->fds.count; i++)
		close(((struct sampler_fd *)cpu->fds.items)[i].fd);
	array_free(&cpu->fds);
	cpu->watched = 0;
	cpu->tracked_for = 0;
}

/* Offline CPUs too: a thread's events must be there before it moves to one that came online. */
bool sampler_list_cpus(struct sampler *sampler)
{
	char present[CPU_LIST_SIZE];
	const char *rest = present;
	uint64_t first, last;

	cpus_read("present", present);
	while (ranges_next(&rest, &first, &last))
		for (uint64_t number = first; number <= last && number < CPU_LIMIT; number++) {
			struct sampler_cpu cpu = { .number = (uint32_t)number };

			if (!array_append(&sampler->cpus, &cpu, 1, sizeof(cpu)))
				return false;
		}
	return true;
}

bool sampler_open(struct sampler *sampler, bool delayed, struct error *error)
{
	const struct scope *scope = sampler->scope;
	uint32_t wanted_size = sampler->ring_size;
	struct tally tally = { 0 };

	abilities_allow_descriptors();
	sampler->separate_tracking =
		delayed || scope->whole_cpus || scope->cpus || !scope->inherit ||
		(!scope->from_exec &&
		 (recording_event(sampler->recording, 0)->attr.user_stack_size ||
		  recording_is_switch(sampler->recording, sampler->recording->events.count - 1)));
	for (uint32_t i = 0; scope->from_exec && !delayed && i < sampler->recording->events.count;
	     i++)
		recording_event(sampler->recording, i)->attr.flags |= ATTR_ENABLE_ON_EXEC;
	while (!open_events(sampler, 0, sampler->cpus.count, &tally, error)) {
		if (!tally.ring_refused || sampler->ring_size <= (uint32_t)getpagesize())
			return false;
		for (uint32_t i = 0; i < sampler->cpus.count; i++)
			close_cpu(cpu_at(sampler, i));
		table_clear(&sampler->recording->ids);
		sampler->ring_size /= 2;
	}
	if (sampler->ring_size < wanted_size)
		warn("cannot lock rings of %u KiB; raise kernel.perf_event_mlock_kb or `ulimit -l` "
		     "(using %u KiB)",
		     wanted_size >> 10, sampler->ring_size >> 10);
	return true;
}

static void switch_sampling(struct sampler *sampler, bool on)
{
	sampler->enabled = on;
	for (uint32_t i = 0; i < sampler->cpus.count; i++) {
		const struct array *fds = &cpu_at(sampler, i)->fds;

		for (uint32_t j = 0; j < fds->count; j++) {
			const struct sampler_fd *entry = (const struct sampler_fd *)fds->items + j;

			if (entry->samples)
				ioctl(entry->fd, on ? IOCTL_ENABLE : IOCTL_DISABLE, 0);
		}
	}
}

void sampler_enable(struct sampler *sampler)
{
	switch_sampling(sampler, true);
}

void sampler_disable(struct sampler *sampler)
{
	switch_sampling(sampler, false);
}

/* Goes to the CPU and sets our own name again there, under an event that reports it. */
static void write_to_ring(struct sampler *sampler, struct sampler_cpu *cpu)
{
	struct event_attr attr = tracker_attr(sampler);
	struct tally tally = { 0 };
	cpu_set_t only;
	char name[16];
	int fd;

	attr.flags &= ~(ATTR_INHERIT | ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	CPU_ZERO(&only);
	CPU_SET(cpu->number, &only);
	fd = open_fitted(sampler, attr, 0, cpu->number);
	if (fd >= 0 && !attach(sampler, cpu, (struct sampler_fd){ fd, false }, 0, &tally) &&
	    !sched_setaffinity(0, sizeof(only), &only) && !prctl(PR_GET_NAME, name))
		prctl(PR_SET_NAME, name);
}

void sampler_elicit_losses(struct sampler *sampler)
{
	cpu_set_t usual;

	if (sched_getaffinity(0, sizeof(usual), &usual))
		return;
	for (uint32_t i = 0; i < sampler->cpus.count; i++)
		if (cpu_at(sampler, i)->crowded && cpu_at(sampler, i)->fds.count)
			write_to_ring(sampler, cpu_at(sampler, i));
	sched_setaffinity(0, sizeof(usual), &usual);
}

/* A CPU's events stay dead when it comes back, and their clocks stand still. */
static bool has_been_offline(struct sampler_cpu *cpu)
{
	const struct sampler_fd *tracker = (struct sampler_fd *)cpu->fds.items + cpu->fds.count - 1;
	uint64_t values[3], before = cpu->tracked_for;
	bool quiet = cpu->ring.head == cpu->checked_head;

	/* Asking interrupts the CPU, and one that writes records needs no asking. */
	cpu->checked_head = cpu->ring.head;
	if (!quiet || read(tracker->fd, values, sizeof(values)) != sizeof(values))
		return false;
	cpu->tracked_for = values[1];
	return before && cpu->tracked_for == before;
}

bool sampler_follow_hotplug(struct sampler *sampler)
{
	char online[CPU_LIST_SIZE];
	bool gained = false;

	if (!sampler->scope->whole_cpus || sampler->cpus.count < 2)
		return false;
	cpus_read("online", online);
	for (uint32_t i = 0; i < sampler->cpus.count; i++) {
		struct sampler_cpu *cpu = cpu_at(sampler, i);
		bool was_open = cpu->fds.count && !has_been_offline(cpu);
		struct error ignored;
		struct tally tally;

		if (!was_open)
			close_cpu(cpu);
		if (!ranges_have(online, cpu->number) ||
		    (!was_open && !open_events(sampler, i, 1, &tally, &ignored)))
			close_cpu(cpu);
		cpu->follows_gap |= !was_open;
		gained |= !was_open && cpu->fds.count;
	}
	return gained;
}

void sampler_wait(struct sampler *sampler, uint64_t timeout)
{
	uint32_t count = MIN(sampler->cpus.count, POLL_LIMIT);
	struct pollfd fds[POLL_LIMIT];

	for (uint32_t i = 0; i < count; i++) {
		const struct sampler_cpu *cpu = cpu_at(sampler, i);
		const struct sampler_fd *entries = cpu->fds.items;

		fds[i] = (struct pollfd){ cpu->watched < cpu->fds.count ? entries[cpu->watched].fd
									: -1,
					  POLLIN, 0 };
	}
	signals_wait(fds, count, timeout);
	/* The event of a thread that has exited is always ready. */
	for (uint32_t i = 0; i < count; i++)
		if (fds[i].revents & (POLLHUP | POLLERR))
			cpu_at(sampler, i)->watched++;
}

void sampler_close(struct sampler *sampler)
{
	for (uint32_t i = 0; i < sampler->cpus.count; i++)
		close_cpu(cpu_at(sampler, i));
	array_free(&sampler->cpus);
}
