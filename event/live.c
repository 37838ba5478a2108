#include "event/live.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "event/process/boot.h"
#include "event/process/procfs.h"
#include "event/process/signals.h"
#include "event/process/sleepers.h"

#define TICK (100 * NS_PER_MS)
/* A program's file must be held before switch_root deletes it. */
#define BOOT_TICK (10 * NS_PER_MS)

enum {
	OUR_NICENESS = -10
};

static bool deliver(void *context, const struct record *record)
{
	struct live *live = context;

	if (record->type == RECORD_MMAP2 && (record->misc & MISC_MMAP_DATA) &&
	    !live->request.sampling->data_maps)
		return true;
	if (!live->stopped)
		live->stopped = !live->sink.take(live->sink.context, record);
	return !live->stopped;
}

/*
 * /proc tells of the present, which the rings may be far behind. Nothing in it holds for the time
 * before an exec, nor a thread's name for the time before it was given.
 */
static bool deliver_rechecked(void *context, const struct record *record)
{
	struct live *live = context;

	if (record->type != RECORD_COMM)
		return deliver(live, record);
	if (merge_renames_later(&live->merge, record, true))
		return false;
	return merge_renames_later(&live->merge, record, false) || deliver(live, record);
}

static bool take_from_ring(void *context, const struct record *record)
{
	struct live *live = context;

	/* Our own waiting is of no interest. */
	if (record->pid == live->own_pid && recording_is_switch(&live->recording, record->event))
		return true;
	live->delivered_until = MAX(live->delivered_until, record->time);
	recheck_before(&live->recheck, record, (struct record_sink){ deliver_rechecked, live });
	if (record->type == RECORD_SAMPLE)
		live->fired |= BIT(record->event % 64);
	return deliver(live, record);
}

static bool describe_machine(struct recording *recording)
{
	struct utsname names;

	uname(&names);
	recording->live = true;
	recording->host = arena_string(&recording->arena, names.nodename);
	recording->release = arena_string(&recording->arena, names.release);
	recording->machine = arena_string(&recording->arena, names.machine);
	return recording->host && recording->release && recording->machine;
}

bool live_open(struct live *live, const struct live_request *request, struct error *error)
{
	const struct target *target = request->target;

	*live = (struct live){ .request = *request, .own_pid = (uint32_t)getpid() };
	recording_init(&live->recording);
	live->recording.shows_progress = request->shows_progress;
	if (target->command &&
	    !workload_prepare(&live->workload, target->command, request->divert_output, error))
		return false;
	signals_catch();
	/* Where we may, so that a busy system lets us empty the rings in time. */
	setpriority(PRIO_PROCESS, 0, OUR_NICENESS);
	/* Init may ask every process to leave, on its way from one root to the next. */
	if (boot_is_profiler() && target->duration)
		(void)signal(SIGTERM, SIG_IGN);
	live->events = (struct cpu_events){ .abilities = &live->abilities,
					    .scope = &live->scope,
					    .recording = &live->recording };
	live->merge = (struct merge){ &live->events,
				      &live->recheck,
				      { take_from_ring, live },
				      .scratch = arena_alloc(&live->recording.arena,
							     2 * RECORD_SIZE_LIMIT) };
	if (!live->merge.scratch || !describe_machine(&live->recording) ||
	    !cpu_events_list_cpus(&live->events))
		return fail_memory(error);
	live->events.ring_size =
		attrs_ring_size(request->sampling, live->events.cpus.count, request->ring_budget);
	return abilities_probe(&live->abilities, request->open ? request->open : event_open,
			       error) &&
	       scope_init(&live->scope, target, &live->abilities, (uint32_t)live->workload.pid,
			  error) &&
	       attrs_add_events(request->sampling, &live->abilities, &live->scope, &live->recording,
				error) &&
	       attrs_copy_stacks(request->sampling, &live->abilities, live->events.ring_size,
				 &live->recording, error) &&
	       cpu_events_open(&live->events, target->delay != 0, error);
}

static void describe_modules(struct live *live)
{
	if (live->abilities.kernel_code)
		snapshot_modules(&live->modules, live->delivered_until,
				 (struct record_sink){ deliver, live });
}

static void for_each_process(struct live *live, void (*describe)(struct live *live, uint32_t pid))
{
	const struct scope_thread *threads = live->scope.threads.items;
	struct array pids = { 0 };

	if (live->scope.whole_cpus)
		procfs_list(0, &pids);
	for (uint32_t i = 0; i < pids.count; i++)
		describe(live, ((uint32_t *)pids.items)[i]);
	array_free(&pids);
	for (uint32_t i = 0; i < live->scope.threads.count; i++)
		if (!i || threads[i].pid != threads[i - 1].pid)
			describe(live, threads[i].pid);
}

static void describe_sleepers_of(struct live *live, uint32_t pid)
{
	const char *only = live->request.target->tids;
	struct array tids = { 0 };

	if (pid != live->own_pid)
		procfs_list(pid, &tids);
	for (const uint32_t *tid = tids.items; tids.count--; tid++)
		if (!only || ranges_have(only, *tid))
			sleeper_describe(&live->recording, pid, *tid,
					 (struct record_sink){ deliver, live });
	array_free(&tids);
}

static void describe_process(struct live *live, uint32_t pid)
{
	snapshot_process(pid, (struct record_sink){ deliver, live });
}

static void announce_ourselves(struct live *live, uint32_t pid)
{
	struct record record = {
		.type = RECORD_COMM, .pid = pid, .tid = pid, .time = live->ended, .comm = "prof"
	};

	deliver(live, &record);
}

static void start_sampling(struct live *live)
{
	if (live->request.sampling->off_cpu)
		for_each_process(live, describe_sleepers_of);
	cpu_events_enable(&live->events);
}

bool live_start(struct live *live, struct record_sink sink, struct error *error)
{
	bool at_once = !live->request.target->delay;

	live->sink = sink;
	live->events.enabled = live->scope.from_exec && at_once;
	/* Tracking must begin before the snapshot, or a change in between would be missed. */
	if (!live->events.separate_tracking && !live->events.enabled)
		cpu_events_enable(&live->events);
	describe_modules(live);
	/* Until its exec a command has our maps, and perf would take our libraries for its own. */
	if (live->scope.from_exec)
		announce_ourselves(live, (uint32_t)live->workload.pid);
	else
		for_each_process(live, describe_process);
	if (at_once && !live->events.enabled)
		start_sampling(live);
	live->started = clock_ns(CLOCK_MONOTONIC);
	return workload_start(&live->workload, error);
}

static void drain(struct live *live, bool everything)
{
	live->round_began = clock_ns(CLOCK_MONOTONIC);
	merge_rings(&live->merge, everything);
	deliver(live, &(struct record){ .type = RECORD_ROUND });
}

/* Starts delayed sampling when it is due. Gives the time to the next step; 0 at the end. */
static uint64_t follow_schedule(struct live *live)
{
	const struct target *target = live->request.target;
	uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - live->started;

	if (elapsed < target->delay)
		return MIN(target->delay - elapsed, TICK);
	if (!live->events.enabled)
		start_sampling(live);
	elapsed -= target->delay;
	if (!target->duration)
		return TICK;
	return elapsed < target->duration ? MIN(target->duration - elapsed, TICK) : 0;
}

/* A PMU whose interrupt is not wired up opens and counts as usual. Only its silence shows it. */
static void warn_of_silence(const struct live *live)
{
	for (uint32_t i = 0; !live->stopped && i < live->recording.events.count; i++) {
		const struct event *event = recording_event(&live->recording, i);

		if (event->attr.type != TYPE_SOFTWARE && event->attr.type != TYPE_TRACEPOINT &&
		    !(live->fired & BIT(i % 64)))
			warn("%s gave no sample; if the PMU never interrupts, which `prof check` "
			     "tells, use -e cpu-clock",
			     event->name);
	}
}

void live_run(struct live *live)
{
	/* A command may have its own use for the terminal. */
	struct progress progress = { .step = live->request.shows_progress &&
							     !live->request.target->command
						     ? "sampling; Ctrl-C ends it"
						     : NULL };
	uint64_t wait, checked = 0;

	while (!live->stopped && !signals_stop_request() && !workload_ended(&live->workload) &&
	       (wait = follow_schedule(live))) {
		uint64_t now;
		bool check;

		cpu_events_wait(&live->events, boot_is_profiler() ? MIN(wait, BOOT_TICK) : wait);
		if (boot_is_profiler())
			boot_follow_root();
		now = clock_ns(CLOCK_MONOTONIC);
		check = now - checked >= TICK;
		if (check)
			describe_modules(live);
		drain(live, false);
		if (!check)
			continue;
		checked = now;
		progress_update(&progress, 0, 0);
		/* No ring saw what was started or mapped on a CPU before we noticed it. */
		if (cpu_events_follow_hotplug(&live->events))
			recheck_doubt_all(&live->recheck);
		if (!scope_is_alive(&live->scope))
			break;
	}
	cpu_events_disable(&live->events);
	progress_end(&progress);
	live->ended = clock_ns(CLOCK_MONOTONIC);
	describe_modules(live);
	drain(live, true);
	cpu_events_elicit_losses(&live->events);
	drain(live, true);
	/* The waits that are under way last until this. */
	if (live->request.sampling->off_cpu)
		announce_ourselves(live, live->own_pid);
	if (boot_is_profiler())
		boot_take_console();
	warn_of_silence(live);
}

uint64_t live_ring_bytes(const struct live *live)
{
	return (uint64_t)live->events.ring_size * live->events.cpus.count;
}

void live_close(struct live *live)
{
	cpu_events_close(&live->events);
	/* A terminal's Ctrl-C has reached the command too; let it end in its own way. */
	workload_stop(&live->workload, signals_stop_request() == SIGINT ? CTRL_C_GRACE_MS : 0);
	signals_finish();
	recheck_free(&live->recheck);
	module_list_free(&live->modules);
	scope_free(&live->scope);
}
