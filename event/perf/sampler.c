#include "event/perf/sampler.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/perf/merge.h"
#include "event/process/procfs.h"
#include "event/process/sleepers.h"
#include "event/process/snapshot.h"

/* Between two looks for new modules and CPUs. */
#define CHECK_PERIOD (100 * NS_PER_MS)

struct perf_source {
	struct sample_source base;
	struct abilities abilities;
	struct cpu_events events;
	struct merge merge;
	struct module_list modules;
	struct recheck recheck;
	uint32_t own_pid;
	uint64_t delivered_until; /* the time of the latest record handed over */
	uint64_t checked_at;
	uint64_t fired; /* a bit for each event, modulo 64, that gave a sample */
	bool refused; /* the sink has had enough */
};

static struct perf_source *perf_of(struct sample_source *source)
{
	return CONTAINER_OF(source, struct perf_source, base);
}

static bool pass_on(struct perf_source *perf, const struct record *record)
{
	perf->refused = !perf->base.sink.take(perf->base.sink.context, record);
	return !perf->refused;
}

/*
 * /proc tells of the present, which the rings may be far behind. Nothing in it holds for the time
 * before an exec, nor a thread's name for the time before it was given.
 */
static bool deliver_rechecked(void *context, const struct record *record)
{
	struct perf_source *perf = context;

	if (record->type != RECORD_COMM)
		return pass_on(perf, record);
	if (merge_renames_later(&perf->merge, record, true))
		return false;
	return merge_renames_later(&perf->merge, record, false) || pass_on(perf, record);
}

static bool take_from_ring(void *context, const struct record *record)
{
	struct perf_source *perf = context;

	/* Our own waiting is of no interest. */
	if (record->pid == perf->own_pid &&
	    recording_is_switch(perf->base.recording, record->event))
		return true;
	perf->delivered_until = MAX(perf->delivered_until, record->time);
	recheck_before(&perf->recheck, record, (struct record_sink){ deliver_rechecked, perf });
	if (record->type == RECORD_SAMPLE)
		perf->fired |= BIT(record->event % 64);
	return pass_on(perf, record);
}

const char *perf_obstacle(open_call *open)
{
	struct abilities abilities;
	struct error error;

	if (abilities_probe(&abilities, open ? open : event_open, &error))
		return NULL;
	if (abilities.refusal == ENOSYS)
		return "this kernel has no perf_event";
	if (abilities.refusal != EACCES && abilities.refusal != EPERM)
		return NULL;
	return geteuid() && abilities.paranoid > 2
		       ? "kernel.perf_event_paranoid keeps perf_event for root"
		       : "a container or security module refuses perf_event";
}

static bool perf_open(struct sample_source *source, struct error *error)
{
	const struct capture_request *request = source->request;
	struct recording *recording = source->recording;
	struct perf_source *perf = perf_of(source);
	struct cpu_events *events = &perf->events;

	perf->own_pid = (uint32_t)getpid();
	*events = (struct cpu_events){ &perf->abilities, source->scope, .recording = recording };
	perf->merge =
		(struct merge){ events,
				&perf->recheck,
				{ take_from_ring, perf },
				.scratch = arena_alloc(&recording->arena, 2 * RECORD_SIZE_LIMIT) };
	if (!perf->merge.scratch || !cpu_events_list_cpus(events))
		return fail_memory(error);
	events->ring_size =
		attrs_ring_size(request->sampling, events->cpus.count, request->buffer_budget);
	if (!abilities_probe(&perf->abilities, request->open ? request->open : event_open, error) ||
	    !abilities_fit_scope(&perf->abilities, source->scope, error) ||
	    !attrs_add_events(request->sampling, &perf->abilities, source->scope, recording,
			      error) ||
	    !attrs_copy_stacks(request->sampling, &perf->abilities, events->ring_size, recording,
			       error) ||
	    !cpu_events_open(events, request->target->delay != 0, error))
		return false;
	source->buffer_bytes = (uint64_t)events->ring_size * events->cpus.count;
	return true;
}

static void describe_modules(struct perf_source *perf)
{
	if (perf->abilities.kernel_code)
		snapshot_modules(&perf->modules, perf->delivered_until, perf->base.sink);
}

static void describe_process(void *context, uint32_t pid)
{
	const struct sample_source *source = context;

	snapshot_process(pid, source->sink);
}

static void perf_describe(struct sample_source *source)
{
	struct perf_source *perf = perf_of(source);

	perf->events.enabled = source->scope->from_exec && !source->request->target->delay;
	/* Tracking must begin before the snapshot, or a change in between would be missed. */
	if (!perf->events.separate_tracking && !perf->events.enabled)
		cpu_events_enable(&perf->events);
	describe_modules(perf);
	if (!source->scope->from_exec)
		scope_each_process(source->scope, describe_process, source);
}

static void describe_sleepers_of(void *context, uint32_t pid)
{
	const struct perf_source *perf = context;
	const char *only = perf->base.request->target->tids;
	struct array tids = { 0 };

	if (pid != perf->own_pid)
		procfs_list(pid, &tids);
	for (const uint32_t *tid = tids.items; tids.count--; tid++)
		if (!only || ranges_have(only, *tid))
			sleeper_describe(perf->base.recording, pid, *tid, perf->base.sink);
	array_free(&tids);
}

static void perf_enable(struct sample_source *source, bool on)
{
	struct perf_source *perf = perf_of(source);

	if (!on) {
		cpu_events_disable(&perf->events);
	} else if (!perf->events.enabled) {
		if (source->recording->off_cpu)
			scope_each_process(source->scope, describe_sleepers_of, perf);
		cpu_events_enable(&perf->events);
	}
}

static void perf_wait(struct sample_source *source, uint64_t timeout)
{
	cpu_events_wait(&perf_of(source)->events, timeout);
}

/* A PMU whose interrupt is not wired up opens and counts as usual. Only its silence shows it. */
static void warn_of_silence(const struct perf_source *perf)
{
	for (uint32_t i = 0; !perf->refused && i < perf->base.recording->events.count; i++) {
		const struct event *event = recording_event(perf->base.recording, i);

		if (event->attr.type != TYPE_SOFTWARE && event->attr.type != TYPE_TRACEPOINT &&
		    !(perf->fired & BIT(i % 64)))
			warn("%s gave no sample; if the PMU never interrupts, which `prof check` "
			     "tells, use -e cpu-clock",
			     event->name);
	}
}

static void perf_deliver(struct sample_source *source, bool last)
{
	struct perf_source *perf = perf_of(source);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool check = last || now - perf->checked_at >= CHECK_PERIOD;

	if (check) {
		perf->checked_at = now;
		describe_modules(perf);
	}
	merge_rings(&perf->merge, last);
	if (last) {
		cpu_events_elicit_losses(&perf->events);
		merge_rings(&perf->merge, true);
		warn_of_silence(perf);
	} else if (check && cpu_events_follow_hotplug(&perf->events)) {
		/* No ring saw what was started or mapped on a CPU before we noticed it. */
		recheck_doubt_all(&perf->recheck);
	}
}

static void perf_close(struct sample_source *source)
{
	struct perf_source *perf = perf_of(source);

	cpu_events_close(&perf->events);
	recheck_free(&perf->recheck);
	module_list_free(&perf->modules);
}

const struct sampler sampler_perf = {
	.state_size = sizeof(struct perf_source),
	.open = perf_open,
	.describe = perf_describe,
	.enable = perf_enable,
	.wait = perf_wait,
	.deliver = perf_deliver,
	.close = perf_close,
};
