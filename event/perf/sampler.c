#include "event/perf/sampler.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/perf/family.h"
#include "event/perf/merge.h"
#include "event/perf/schedule.h"
#include "event/perf/shortfall.h"
#include "event/process/procfs.h"
#include "event/process/sleepers.h"
#include "event/process/snapshot.h"
#include "event/remarks.h"

/* Between two looks for new CPUs and for modules that have gone. */
#define CHECK_PERIOD (100 * NS_PER_MS)
/* For the next record after an overflow, which brings the count of those that were lost. */
#define LOSS_WAIT (15 * NS_PER_MS)

enum {
	LOSING_ROUND_LIMIT = 8
};

struct perf_source {
	struct sample_source base;
	struct abilities abilities;
	struct cpu_events events;
	struct merge merge;
	struct module_list modules;
	struct recheck recheck;
	struct family family;
	struct shortfall shortfall;
	struct schedule schedule;
	uint32_t own_pid;
	uint32_t own_child; /* the latest, while it still runs our code; else our own number */
	uint64_t delivered_until; /* the time of the latest record handed over */
	uint64_t checked_at;
	uint64_t modules_round; /* the latest for which the modules have been looked at */
	uint64_t fired; /* a bit for each event, modulo 64, that gave a sample */
	bool lost_track; /* forks, execs or maps were lost in this round */
	uint32_t losing_rounds; /* in a row that met a full ring */
	bool met_full_ring; /* in this one */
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

static bool is_own(const struct perf_source *perf, uint32_t pid)
{
	return pid == perf->own_pid || pid == perf->own_child;
}

/* Our stacks and our file's names would only distract, and cost as much as any others. */
static bool pass_on_own(struct perf_source *perf, struct record record)
{
	record.bytes = (struct span){ 0 };
	record.sample = (struct sample){ remark_address(REMARK_PROF), record.sample.period,
					 .raw = record.sample.raw };
	return pass_on(perf, &record);
}

/* False if the record is not to be passed on. */
static bool note_tracking(struct perf_source *perf, const struct record *record)
{
	if (record->type == RECORD_LOST) {
		recheck_doubt_all(&perf->recheck);
		perf->lost_track = perf->base.recording->lost_track = true;
		return false;
	}
	if ((record->type == RECORD_COMM || record->type == RECORD_FORK) &&
	    record->pid == perf->own_child)
		perf->own_child = perf->own_pid;
	if (record->type == RECORD_FORK && record->parent.pid == perf->own_pid)
		perf->own_child = record->pid;
	if (perf->events.wide)
		family_follow(&perf->family, record);
	return true;
}

/* The same. Our own waiting is of no interest. */
static bool note_sampling(struct perf_source *perf, const struct record *record)
{
	struct channel *from = perf->merge.from;

	if (is_own(perf, record->pid) && record->type != RECORD_LOST &&
	    recording_is_switch(perf->base.recording, record->event))
		return false;
	if (record->type != RECORD_SAMPLE)
		return true;
	if (record->pid != perf->own_pid && from->ring.tail < from->filled_at)
		shortfall_note_filler(from, record);
	perf->fired |= BIT(record->event % 64);
	return !perf->events.wide || family_has(&perf->family, record->tid);
}

/* A module's samples get its name only if it is described before them. */
static void look_for_modules(struct perf_source *perf, const struct record *sample)
{
	if ((sample->misc & MODE_MASK) != MODE_KERNEL || perf->modules_round == perf->merge.round)
		return;
	perf->modules_round = perf->merge.round;
	snapshot_newest_modules(&perf->modules, sample->time, perf->base.sink);
}

static bool take_from_ring(void *context, const struct record *record)
{
	struct perf_source *perf = context;
	struct channel *from = perf->merge.from;
	uint32_t doubted;

	perf->delivered_until = MAX(perf->delivered_until, record->time);
	perf->met_full_ring |=
		!from->tracks && from->ring.tail + record->bytes.size == from->filled_at;
	perf->base.is_losing |= perf->met_full_ring;
	if (from->tracks && perf->base.recording->latency && schedule_take(&perf->schedule, record))
		return true;
	if (!(from->tracks ? note_tracking(perf, record) : note_sampling(perf, record)) ||
	    !shortfall_note(&perf->shortfall, from, record))
		return true;
	if (record->type == RECORD_SAMPLE && is_own(perf, record->pid))
		return pass_on_own(perf, *record);
	if (record->type == RECORD_SAMPLE)
		look_for_modules(perf, record);
	doubted = recheck_note(&perf->recheck, record);
	if (doubted)
		recheck_describe(&perf->recheck, doubted, record->time,
				 merge_is_up_to_date(&perf->merge));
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
	bool latency = request->sampling->latency;

	/* Before anything is taken, as polling may stand in. --latency has advice of its own. */
	if (!abilities_probe(&perf->abilities, request->open ? request->open : event_open, error) &&
	    !latency)
		return false;
	perf->own_pid = (uint32_t)getpid();
	*events = (struct cpu_events){ &perf->abilities, source->scope, .recording = recording };
	perf->own_child = source->scope->command_pid ? source->scope->command_pid : perf->own_pid;
	perf->recheck.sink = source->sink;
	perf->modules.absent = !perf->abilities.kernel_code;
	perf->merge =
		(struct merge){ events,
				&perf->recheck,
				{ take_from_ring, perf },
				.scratch = arena_alloc(&recording->arena, RECORD_SIZE_LIMIT) };
	if (!perf->merge.scratch || !cpu_events_list_cpus(events))
		return fail_memory(error);
	events->is_size_chosen = request->sampling->ring_size;
	events->ring_size = attrs_ring_size(request->sampling, cpu_events_cpu_count(events),
					    request->buffer_budget);
	if ((latency && !schedule_prepare(&perf->schedule, source, &perf->merge, error)) ||
	    !abilities_fit_scope(&perf->abilities, source->scope, error) ||
	    !attrs_add_events(request->sampling, &perf->abilities, events->scope, recording,
			      error) ||
	    !attrs_copy_stacks(request->sampling, &perf->abilities, events->ring_size, recording,
			       error) ||
	    (latency && !schedule_add_events(&perf->schedule, error)) ||
	    !cpu_events_open(events, request->target->delay != 0, error))
		return false;
	if (events->wide)
		family_found(&perf->family, source->scope);
	shortfall_init(&perf->shortfall, events, source->sink);
	source->buffer_bytes = (uint64_t)(events->ring_size + events->tracking_size) *
			       cpu_events_cpu_count(events);
	return true;
}

static void describe_modules(struct perf_source *perf)
{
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
	const struct scope *scope = perf->events.scope;

	if (scope->whole_cpus)
		remark_announce(REMARK_PROF, source->sink);
	describe_modules(perf);
	if (!scope->from_exec)
		scope_each_process(scope, describe_process, source);
	if (source->recording->latency)
		schedule_describe(&perf->schedule);
}

static void describe_sleepers_of(void *context, uint32_t pid)
{
	const struct perf_source *perf = context;
	const char *only = perf->base.request->target->tids;
	struct array tids = { 0 }, extents = { 0 };

	if (is_own(perf, pid))
		return;
	procfs_list(pid, &tids);
	sleepers_read_extents(pid, &extents);
	for (const uint32_t *tid = tids.items; tids.count--; tid++)
		if (!only || ranges_have(only, *tid))
			sleeper_describe(perf->base.recording, pid, *tid, &extents,
					 perf->base.sink);
	array_free(&extents);
	array_free(&tids);
}

static void perf_enable(struct sample_source *source, bool on)
{
	struct perf_source *perf = perf_of(source);

	if (source->recording->latency)
		schedule_enable(&perf->schedule, on);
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
	cpu_events_wait(&perf_of(source)->events,
			source->is_losing ? MIN(timeout, LOSS_WAIT) : timeout);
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

static void run_round(struct perf_source *perf, bool everything)
{
	struct merge *merge = &perf->merge;

	merge_begin(merge, everything);
	perf->lost_track |= merge->tracking_full;
	merge_drain(merge);
	if (perf->lost_track)
		perf->own_child = perf->own_pid;
	if (merge->samples_full)
		shortfall_find_cause(&perf->shortfall);
}

/* A second round is short, and so leaves us as near to the present of /proc as we can get. */
static void regain_track(struct perf_source *perf)
{
	run_round(perf, false);
	recheck_catch_up(&perf->recheck, perf->delivered_until);
	if (perf->lost_track && perf->events.wide)
		family_recount(&perf->family);
	perf->lost_track = false;
}

static void perf_deliver(struct sample_source *source, bool last)
{
	struct perf_source *perf = perf_of(source);
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool check = last || now - perf->checked_at >= CHECK_PERIOD;

	if (check) {
		perf->checked_at = now;
		perf->modules_round = perf->merge.round + 1;
		describe_modules(perf);
	}
	perf->met_full_ring = false;
	shortfall_forget_old_waits(&perf->shortfall, now);
	run_round(perf, last);
	if (last) {
		cpu_events_elicit_losses(&perf->events);
		run_round(perf, true);
		warn_of_silence(perf);
	} else if (perf->lost_track || perf->recheck.has_due) {
		regain_track(perf);
	}
	shortfall_settle(&perf->shortfall, perf->delivered_until);
	/* Not for ever, or windows would never end under a lasting overload. */
	perf->losing_rounds =
		perf->met_full_ring ? (perf->losing_rounds + 1) % LOSING_ROUND_LIMIT : 0;
	source->is_losing = perf->losing_rounds;
	if (!last && check && cpu_events_follow_hotplug(&perf->events)) {
		/* No ring saw what was started or mapped on a CPU before we noticed it. */
		recheck_doubt_all(&perf->recheck);
		perf->own_child = perf->own_pid;
	}
}

static void perf_close(struct sample_source *source)
{
	struct perf_source *perf = perf_of(source);

	cpu_events_close(&perf->events);
	family_free(&perf->family);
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
