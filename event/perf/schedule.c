#include "event/perf/schedule.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "event/process/procfs.h"
#include "event/trace/sched.h"
#include "event/trace/tracefs.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

enum {
	NEARLY_FULL = 512, /* bytes from a ring's end, where one record fits and another does not */
	BLIND_ROUNDS = 2
};

const char *schedule_conflict(const struct target *target, const struct sample_options *sampling)
{
	if (sampling->sampler == SAMPLER_POLL)
		return "polling cannot see the waits that --latency lists; leave --sampler out";
	if (sampling->off_cpu || sampling->events || target->cpus)
		return "--latency follows threads on all CPUs, with events of its own; "
		       "leave -C, -e and --off-cpu out";
	return NULL;
}

bool schedule_prepare(struct schedule *schedule, const struct sample_source *source,
		      const struct merge *merge, struct error *error)
{
	const struct abilities *abilities = merge->events->abilities;

	*schedule = (struct schedule){ source, merge, { .whole_cpus = true }, .to = UINT64_MAX };
	schedule->held = source->scope->from_exec ? source->scope->command_pid : NO_PID;
	merge->events->scope = &schedule->everywhere;
	if (abilities->other_tasks && abilities->kernel_code)
		return true;
	return fail(error, "--latency needs perf_event on all CPUs; %s",
		    abilities->refusal == ENOSYS ? "build the kernel with CONFIG_PERF_EVENTS"
		    : geteuid()			 ? "run as root"
				: "a container or security module must allow perf_event_open");
}

/* Tracepoints give the numbers that threads have in the first namespace. */
static bool add_tracepoints(struct recording *recording, struct event_attr attr, struct error *why)
{
	struct stat namespace;

	if (file_status("/proc/self/ns/pid", &namespace) && namespace.st_ino != FIRST_PID_NAMESPACE)
		return fail(why, "wake-ups cannot be followed in a container; run prof outside it");
	attr.sample_type |= SAMPLE_RAW;
	return tracefs_add_events(recording, "sched:sched_switch", &attr, why) &&
	       tracefs_add_events(recording, "sched:sched_wakeup", &attr, why) &&
	       tracefs_add_events(recording, "sched:sched_wakeup_new", &attr, why);
}

bool schedule_add_events(struct schedule *schedule, struct error *error)
{
	const struct scope *target = schedule->source->scope;
	struct recording *recording = schedule->source->recording;
	struct event_attr *clock = &recording_event(recording, 0)->attr;
	struct event_attr attr = { .type = TYPE_SOFTWARE,
				   .config = SOFTWARE_DUMMY,
				   .period = 1,
				   .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID |
						  SAMPLE_CPU | SAMPLE_PERIOD,
				   .read_format = READ_ID,
				   .flags = clock->flags &
					    (ATTR_DISABLED | ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID),
				   .clock = clock->clock };
	struct error why;

	clock->sample_type |= SAMPLE_ID;
	recording->latency = target->whole_cpus ? LATENCY_OF_ALL
			     : target->inherit	? LATENCY_OF_FAMILIES
						: LATENCY_OF_THREADS;
	if (add_tracepoints(recording, attr, &why))
		return true;
	if (!(schedule->merge->events->abilities->flags & ATTR_CONTEXT_SWITCH))
		return fail(error, "--latency: %s", why.text);
	warn("%s (--latency covers preemption only, not wake-ups)", why.text);
	recording->events.count = SWITCH_EVENT;
	attr.flags |= ATTR_CONTEXT_SWITCH;
	return recording_add_event(recording, &attr) || fail_memory(error);
}

/* Gives the sink a record of our own making, as one of the event for switches. */
static void tell(const struct schedule *schedule, struct record record)
{
	const struct sample_source *source = schedule->source;

	record.event = SWITCH_EVENT;
	record.id = recording_first_id(source->recording, SWITCH_EVENT);
	record.misc = 0;
	record.bytes = (struct span){ 0 };
	source->sink.take(source->sink.context, &record);
}

static void mark_thread(const struct schedule *schedule, uint32_t pid, uint32_t tid)
{
	char comm[COMM_SIZE];

	if (procfs_comm(tid, comm))
		tell(schedule,
		     (struct record){ RECORD_COMM, .pid = pid, .tid = tid, .comm = comm });
}

void schedule_describe(const struct schedule *schedule)
{
	const struct scope *target = schedule->source->scope;
	const struct scope_thread *threads = target->threads.items;

	if (target->whole_cpus)
		mark_thread(schedule, (uint32_t)getpid(), (uint32_t)getpid());
	for (uint32_t i = 0; !target->from_exec && i < target->threads.count; i++)
		if (threads[i].measured)
			mark_thread(schedule, threads[i].pid, threads[i].tid);
}

void schedule_enable(struct schedule *schedule, bool on)
{
	const struct cpu_events *events = schedule->merge->events;
	bool has_our_clock = recording_is_monotonic(events->recording);

	if (!on && has_our_clock)
		schedule->to = clock_ns(CLOCK_MONOTONIC);
	for (uint32_t i = 0; i < events->channels.count; i += 2) {
		const struct array *fds = &channel_at(events, i)->fds;

		/* The first is the tracker. */
		for (uint32_t j = 1; j < fds->count; j++)
			ioctl(((const int *)fds->items)[j], on ? IOCTL_ENABLE : IOCTL_DISABLE, 0);
	}
	if (on && has_our_clock)
		schedule->from = clock_ns(CLOCK_MONOTONIC);
}

/*
 * The kernel reports a loss only when it is over, and other CPUs go on meanwhile. So a gap is
 * told from where a ring was seen full, and nothing is passed on until a round has begun that
 * holds only what was written after room was made.
 */
static void watch_for_gap(struct schedule *schedule, const struct record *record)
{
	const struct merge *merge = schedule->merge;
	uint64_t left = merge->from->filled_at - merge->from->ring.tail;
	struct record gap = *record;

	if (left && left <= record->bytes.size + NEARLY_FULL) {
		gap.type = RECORD_LOST;
		gap.lost = 0;
		if (merge->round >= schedule->sighted_round)
			tell(schedule, gap);
		schedule->sighted_round = merge->round + BLIND_ROUNDS;
	}
	if (record->type == RECORD_LOST)
		tell(schedule, *record);
}

bool schedule_take(struct schedule *schedule, const struct record *record)
{
	const struct record_sink *sink = &schedule->source->sink;

	watch_for_gap(schedule, record);
	if (record->type == RECORD_COMM && record->pid == schedule->held) {
		schedule->held = NO_PID;
		tell(schedule, *record);
	}
	if (record->type != RECORD_SAMPLE && record->type != RECORD_SWITCH_CPU_WIDE)
		return false;
	if (schedule->merge->round >= schedule->sighted_round && record->time >= schedule->from &&
	    record->time <= schedule->to)
		sink->take(sink->context, record);
	return true;
}
