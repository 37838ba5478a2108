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
	LARGE_RING = 1 << 20, /* whoever asks for that expects bursts, which may be of maps */
	POLL_LIMIT = 512
};

/* What came of opening one event on every CPU and thread. */
struct tally {
	uint32_t opened, refused_cpus;
	int cause; /* errno of the last refusal */
	bool ring_refused;
};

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
		.read_format = READ_TIME_RUNNING | READ_ID,
		.flags = (first->flags & kept) | ATTR_EXCLUDE_KERNEL |
			 (events->scope->whole_cpus ? 0 : ATTR_INHERIT) |
			 (events->scope->from_exec ? ATTR_DISABLED | ATTR_ENABLE_ON_EXEC : 0),
		.clock = first->clock,
	};
}

static bool note_id(struct cpu_events *events, int fd, uint32_t event)
{
	uint64_t values[3]; /* the count, its time, and the ID */
	ssize_t size;

	if (events->recording->events.count == 1)
		return true;
	size = read(fd, values, sizeof(values));
	return size >= 16 && recording_add_id(events->recording, values[size / 8 - 1], event);
}

static int fd_at(const struct channel *channel, uint32_t index)
{
	return ((const int *)channel->fds.items)[index];
}

static uint32_t ring_size_of(const struct cpu_events *events, const struct channel *channel)
{
	return channel->tracks ? events->tracking_size : events->ring_size;
}

static bool is_for_whole_cpu(const struct cpu_events *events, const struct channel *channel)
{
	return events->scope->whole_cpus || (events->wide && !channel->tracks);
}

/* Sends the records of FD to the channel's ring, which its first event makes. */
static int attach(struct cpu_events *events, struct channel *channel, int fd, uint32_t event,
		  struct tally *tally)
{
	if (!array_append(&channel->fds, &fd, 1, sizeof(fd))) {
		close(fd);
		return ENOMEM;
	}
	if (channel->fds.count > 1) {
		if (ioctl(fd, IOCTL_SET_OUTPUT, fd_at(channel, 0)))
			return errno;
	} else if (!ring_map(&channel->ring, fd, ring_size_of(events, channel))) {
		tally->ring_refused = true;
		return errno;
	}
	tally->opened++;
	return note_id(events, fd, event) ? 0 : ENOMEM;
}

static int open_fitted(const struct cpu_events *events, struct event_attr attr, int32_t pid,
		       const struct channel *channel)
{
	attr.flags |= ATTR_WATERMARK;
	attr.wakeup = ring_size_of(events, channel) / 4;
	/* The kernel takes its own limit by default, and an old one refuses to be told. */
	attr.max_stack = 0;
	return abilities_open(events->abilities, attr, pid, (int32_t)channel->cpu);
}

/* Opens ATTR on one CPU, for each thread in scope. False if that failed for good. */
static bool open_on_cpu(struct cpu_events *events, struct channel *channel,
			const struct event_attr *attr, uint32_t event, struct tally *tally)
{
	const struct scope *scope = events->scope;
	const struct scope_thread *threads = scope->threads.items;
	bool whole = is_for_whole_cpu(events, channel);

	for (uint32_t i = 0; i < (whole ? 1 : scope->threads.count); i++) {
		int fd;

		if (!channel->tracks && !whole && !threads[i].measured)
			continue;
		fd = open_fitted(events, *attr, whole ? -1 : (int32_t)threads[i].tid, channel);
		if (fd >= 0) {
			int cause = attach(events, channel, fd, event, tally);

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

static struct event_attr sampling_attr(const struct cpu_events *events, struct event_attr attr)
{
	attr.flags &= ~TRACKING_FLAGS;
	attr.read_format |= READ_TIME_RUNNING;
	if (events->wide)
		attr.flags = (attr.flags & ~ATTR_INHERIT) | ATTR_EXCLUDE_IDLE;
	if (events->enabled && !(attr.flags & ATTR_ENABLE_ON_EXEC))
		attr.flags &= ~ATTR_DISABLED;
	return attr;
}

/* Opens event number INDEX, or the tracker if that is the number of events, on some CPUs. */
static bool open_event(struct cpu_events *events, uint32_t index, uint32_t first_cpu,
		       uint32_t cpu_count, struct tally *tally, struct error *error)
{
	bool tracker = index == events->recording->events.count;
	bool tracks = tracker || recording_is_schedule(events->recording, index);
	const struct event *event = recording_event(events->recording, tracker ? 0 : index);
	struct event_attr attr =
		tracker ? tracker_attr(events) : sampling_attr(events, event->attr);

	*tally = (struct tally){ 0 };
	for (uint32_t i = first_cpu; i < first_cpu + cpu_count; i++) {
		struct channel *channel = channel_at(events, 2 * i + !tracks);

		if ((tracker ? !channel->fds.count
			     : scope_measures_cpu(events->scope, channel->cpu)) &&
		    !open_on_cpu(events, channel, &attr, tracker ? 0 : index, tally))
			return explain(events, event->name, tally, error);
	}
	if (tally->opened && tally->refused_cpus)
		warn("%s is missing on %u of the CPUs, whose time is left out; -e cpu-clock covers all",
		     event->name, tally->refused_cpus);
	return tally->opened || cpu_count < cpu_events_cpu_count(events) ||
	       explain(events, event->name, tally, error);
}

static bool open_events(struct cpu_events *events, uint32_t first_cpu, uint32_t cpu_count,
			struct tally *tally, struct error *error)
{
	uint32_t count = events->recording->events.count;
	/* The tracker makes the ring that the scheduler's events write to. */
	uint32_t first = events->recording->latency ? count : 0;

	for (uint32_t i = 0; i <= count; i++)
		if (!open_event(events, (first + i) % (count + 1), first_cpu, cpu_count, tally,
				error))
			return false;
	return true;
}

static void close_channel(struct channel *channel)
{
	ring_unmap(&channel->ring);
	for (uint32_t i = 0; i < channel->fds.count; i++)
		close(fd_at(channel, i));
	array_free(&channel->fds);
	channel->watched = 0;
	channel->filled_at = channel->refilled_at = channel->checked_time = 0;
}

static void close_channels(struct cpu_events *events)
{
	for (uint32_t i = 0; i < events->channels.count; i++)
		close_channel(channel_at(events, i));
}

/* Offline CPUs too: a thread's events must be there before it moves to one that came online. */
bool cpu_events_list_cpus(struct cpu_events *events)
{
	char present[CPU_LIST_SIZE];
	const char *rest = present;
	uint64_t first, last;

	cpus_read("present", present);
	while (ranges_next(&rest, &first, &last))
		for (uint64_t cpu = first; cpu <= last && cpu < CPU_LIMIT; cpu++) {
			struct channel pair[2] = { { .tracks = true } };

			pair[0].cpu = pair[1].cpu = (uint32_t)cpu;
			if (!array_append(&events->channels, pair, 2, sizeof(*pair)))
				return false;
		}
	return true;
}

bool cpu_events_open(struct cpu_events *events, bool delayed, struct error *error)
{
	const struct recording *recording = events->recording;
	const struct scope *scope = events->scope;
	uint32_t wanted_size = events->ring_size, page_size = (uint32_t)getpagesize();
	struct tally tally = { 0 };

	abilities_allow_descriptors();
	events->tracking_size = events->is_size_chosen && wanted_size >= LARGE_RING
					? wanted_size
					: attrs_tracking_ring_size(wanted_size);
	if (recording->latency)
		events->tracking_size = MAX(events->tracking_size, wanted_size / 2);
	events->wide = events->abilities->other_tasks && !scope->whole_cpus && scope->inherit &&
		       recording->events.count == 1 &&
		       attr_is_clock(&recording_event(recording, 0)->attr);
	events->enabled = scope->from_exec && !delayed && !events->wide;
	for (uint32_t i = 0; events->enabled && i < recording->events.count; i++)
		recording_event(recording, i)->attr.flags |= ATTR_ENABLE_ON_EXEC;
	while (!open_events(events, 0, cpu_events_cpu_count(events), &tally, error)) {
		if (!tally.ring_refused ||
		    MAX(events->ring_size, events->tracking_size) <= page_size)
			return false;
		close_channels(events);
		table_clear(&events->recording->ids);
		events->ring_size = MAX(events->ring_size / 2, page_size);
		events->tracking_size =
			MAX(MIN(events->tracking_size, events->ring_size / 2), page_size);
	}
	/* The usual allowance is 512 KiB a CPU, so the tracking ring alone can cost one halving. */
	if (events->ring_size < wanted_size / 2)
		warn("cannot lock rings of %u KiB; raise kernel.perf_event_mlock_kb or `ulimit -l` "
		     "(using %u KiB)",
		     wanted_size >> 10, events->ring_size >> 10);
	return true;
}

uint64_t channel_time(const struct channel *channel)
{
	uint64_t values[3], time = 0;

	for (uint32_t i = 0; i < channel->fds.count; i++)
		if (read(fd_at(channel, i), values, sizeof(values)) == sizeof(values))
			time += values[1];
	return time;
}

static void switch_sampling(struct cpu_events *events, bool on)
{
	events->enabled = on;
	for (uint32_t i = 1; i < events->channels.count; i += 2) {
		struct channel *channel = channel_at(events, i);

		if (on)
			channel->accounted = channel_time(channel - 1);
		for (uint32_t j = 0; j < channel->fds.count; j++)
			ioctl(fd_at(channel, j), on ? IOCTL_ENABLE : IOCTL_DISABLE, 0);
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
static void write_to_ring(struct cpu_events *events, struct channel *channel)
{
	struct event_attr attr = tracker_attr(events);
	struct tally tally = { 0 };
	cpu_set_t only;
	char name[16];
	int fd;

	attr.flags &= ~(ATTR_INHERIT | ATTR_DISABLED | ATTR_ENABLE_ON_EXEC);
	CPU_ZERO(&only);
	CPU_SET(channel->cpu, &only);
	fd = open_fitted(events, attr, 0, channel);
	if (fd >= 0 && !attach(events, channel, fd, 0, &tally) &&
	    !sched_setaffinity(0, sizeof(only), &only) && !prctl(PR_GET_NAME, name))
		prctl(PR_SET_NAME, name);
}

void cpu_events_elicit_losses(struct cpu_events *events)
{
	cpu_set_t usual;

	if (sched_getaffinity(0, sizeof(usual), &usual))
		return;
	for (uint32_t i = 1; i < events->channels.count; i += 2)
		if (channel_at(events, i)->crowded && channel_at(events, i)->fds.count)
			write_to_ring(events, channel_at(events, i));
	sched_setaffinity(0, sizeof(usual), &usual);
}

/* A CPU's events stay dead when it comes back, and their clocks stand still. */
static bool has_been_offline(const struct cpu_events *events, struct channel *samples)
{
	uint64_t before = samples->checked_time;
	bool quiet = samples->ring.head == samples->checked_head;

	/* Asking interrupts the CPU, and one that writes records needs no asking. */
	samples->checked_head = samples->ring.head;
	if (!quiet || (events->wide && !events->enabled))
		return false;
	samples->checked_time = channel_time(events->wide ? samples : samples - 1) + 1;
	return samples->checked_time == before;
}

static void close_whole_cpu(const struct cpu_events *events, struct channel *samples)
{
	close_channel(samples);
	if (!events->wide)
		close_channel(samples - 1);
}

bool cpu_events_follow_hotplug(struct cpu_events *events)
{
	char online[CPU_LIST_SIZE];
	bool gained = false;

	if (!(events->scope->whole_cpus || events->wide) || cpu_events_cpu_count(events) < 2)
		return false;
	cpus_read("online", online);
	for (uint32_t i = 0; i < cpu_events_cpu_count(events); i++) {
		struct channel *tracking = channel_at(events, 2 * i), *samples = tracking + 1;
		struct error ignored;
		struct tally tally;

		if ((events->wide ? samples : tracking)->fds.count &&
		    !has_been_offline(events, samples) && ranges_have(online, samples->cpu))
			continue;
		close_whole_cpu(events, samples);
		if (ranges_have(online, samples->cpu) &&
		    !open_events(events, i, 1, &tally, &ignored))
			close_whole_cpu(events, samples);
		samples->follows_gap = !events->wide;
		gained |= !events->wide && tracking->fds.count;
	}
	return gained;
}

void cpu_events_wait(struct cpu_events *events, uint64_t timeout)
{
	uint32_t count = MIN(events->channels.count, POLL_LIMIT);
	struct pollfd fds[POLL_LIMIT];

	for (uint32_t i = 0; i < count; i++) {
		const struct channel *channel = channel_at(events, i);
		bool is_open = channel->watched < channel->fds.count;

		fds[i] = (struct pollfd){ is_open ? fd_at(channel, channel->watched) : -1, POLLIN,
					  0 };
	}
	signals_wait(fds, count, timeout);
	/* The event of a thread that has exited is always ready. */
	for (uint32_t i = 0; i < count; i++)
		if (fds[i].revents & (POLLHUP | POLLERR))
			channel_at(events, i)->watched++;
}

void cpu_events_close(struct cpu_events *events)
{
	close_channels(events);
	array_free(&events->channels);
}
