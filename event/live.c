/*
 * The rings are merged in place. A record is in its ring before anything that it causes can
 * happen, so: look at the rings, note the latest time T in them, and look again. The second look
 * shows every fork and mapping that a record up to T depends on. Later records wait a round.
 */
#include "event/live.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "event/boot.h"
#include "event/procfs.h"
#include "event/signals.h"
#include "event/sleepers.h"

#define TICK (100 * NS_PER_MS)
/* A program's file must be held before switch_root deletes it. */
#define BOOT_TICK (10 * NS_PER_MS)

enum {
	DEFAULT_RING_SIZE = 256 << 10,
	OUR_NICENESS = -10,
	SMALLEST_RING_SIZE = 32 << 10,
	LARGEST_RING_SIZE = 8 << 20,
	USUAL_SWITCH_RATE = 8000,
	FULL_RING_ROOM = 512, /* with less left, the record of a mapping may not have fitted */
};

static uint32_t choose_ring_size(const struct live_request *request)
{
	const struct sampling *sampling = request->sampling;
	uint64_t size = sampling->ring_size, first, last, cpus = 0;
	uint64_t page_size = (uint64_t)getpagesize();
	/* Enough to outlast a pass over kallsyms, but for the usual mlock allowance of other users.
	 */
	uint32_t fills_per_second = geteuid() ? 32 : 16;
	char present[CPU_LIST_SIZE];

	if (size)
		return (uint32_t)MAX(size, page_size);
	cpus_read("present", present);
	for (const char *rest = present; ranges_next(&rest, &first, &last);)
		cpus += last - first + 1;
	size = DEFAULT_RING_SIZE;
	/* Copies of the stack need room for some hundredths of a second. */
	if (sampling->call_graph == CALL_GRAPH_BEST || sampling->call_graph == CALL_GRAPH_DWARF)
		while (size < LARGEST_RING_SIZE &&
		       size * fills_per_second <
			       MAX(MIN(sampling->rate, 100000),
				   sampling->off_cpu ? USUAL_SWITCH_RATE : DEFAULT_RATE) *
				       MAX(sampling->stack_size, DEFAULT_STACK_COPY))
			size *= 2;
	while (size > SMALLEST_RING_SIZE && size * cpus > request->ring_budget)
		size /= 2;
	return (uint32_t)MAX(size, page_size);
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
	live->scratch = arena_alloc(&live->recording.arena, RECORD_SIZE_LIMIT);
	if (!live->scratch || !describe_machine(&live->recording))
		return fail_memory(error);
	live->sampler = (struct sampler){ .abilities = &live->abilities,
					  .scope = &live->scope,
					  .recording = &live->recording,
					  .ring_size = choose_ring_size(request) };
	return abilities_probe(&live->abilities, request->open ? request->open : event_open,
			       error) &&
	       scope_init(&live->scope, target, &live->abilities, (uint32_t)live->workload.pid,
			  error) &&
	       sampling_add_events(request->sampling, &live->abilities, &live->scope,
				   &live->recording, error) &&
	       sampling_copy_stacks(request->sampling, &live->abilities, live->sampler.ring_size,
				    &live->recording, error) &&
	       sampler_open(&live->sampler, target->delay != 0, error);
}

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
	sampler_enable(&live->sampler);
}

bool live_start(struct live *live, struct record_sink sink, struct error *error)
{
	bool at_once = !live->request.target->delay;

	live->sink = sink;
	live->sampler.enabled = live->scope.from_exec && at_once;
	/* Tracking must begin before the snapshot, or a change in between would be missed. */
	if (!live->sampler.separate_tracking && !live->sampler.enabled)
		sampler_enable(&live->sampler);
	describe_modules(live);
	/* Until its exec a command has our maps, and perf would take our libraries for its own. */
	if (live->scope.from_exec)
		announce_ourselves(live, (uint32_t)live->workload.pid);
	else
		for_each_process(live, describe_process);
	if (at_once && !live->sampler.enabled)
		start_sampling(live);
	live->started = clock_ns(CLOCK_MONOTONIC);
	return workload_start(&live->workload, error);
}

static uint64_t latest_time(struct live *live)
{
	struct sampler_cpu *cpus = live->sampler.cpus.items;
	uint64_t latest = 0;

	for (uint32_t i = 0; i < live->sampler.cpus.count; i++) {
		struct ring *ring = &cpus[i].ring;
		uint64_t position = ring->tail, last = position;

		ring_refresh(ring);
		for (size_t size; (size = ring_record(ring, position, live->scratch).size);) {
			last = position;
			position += size;
		}
		latest = MAX(latest,
			     record_time(&live->recording, ring_record(ring, last, live->scratch)));
	}
	return latest;
}

static void peek_time(struct live *live, struct sampler_cpu *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, live->scratch);

	if (!bytes.size)
		cpu->ring.tail = cpu->ring.head;
	cpu->next_time = bytes.size ? record_time(&live->recording, bytes) : UINT64_MAX;
}

static void deliver_next(struct live *live, struct sampler_cpu *cpu)
{
	struct span bytes = ring_record(&cpu->ring, cpu->ring.tail, live->scratch);
	struct record record;

	/* Our own waiting is of no interest. */
	if (record_decode(&live->recording, bytes, &record) &&
	    !(record.pid == live->own_pid && recording_is_switch(&live->recording, record.event))) {
		live->delivered_until = MAX(live->delivered_until, record.time);
		recheck_before(&live->recheck, &record, (struct record_sink){ deliver, live });
		if (record.type == RECORD_SAMPLE)
			live->fired |= BIT(record.event % 64);
		deliver(live, &record);
	}
	cpu->ring.tail += bytes.size;
	/* A loss is reported only when it is over, and meanwhile a task can run on another CPU. */
	if (cpu->ring.tail == cpu->filled_at)
		recheck_doubt_all(&live->recheck);
	ring_release(&cpu->ring);
	peek_time(live, cpu);
}

static void drain(struct live *live, bool everything)
{
	uint64_t until = everything ? UINT64_MAX - 1 : MIN(latest_time(live), UINT64_MAX - 1);
	struct sampler_cpu *cpus = live->sampler.cpus.items;
	uint32_t count = live->sampler.cpus.count;

	for (uint32_t i = 0; i < count; i++) {
		struct ring *ring = &cpus[i].ring;

		ring_refresh(ring);
		cpus[i].crowded |= ring->head - ring->tail > ring->size / 2;
		if (ring->head - ring->tail + FULL_RING_ROOM > ring->size)
			cpus[i].filled_at = ring->head;
		peek_time(live, &cpus[i]);
	}
	for (;;) {
		struct sampler_cpu *first = cpus;

		for (uint32_t i = 1; i < count; i++)
			if (cpus[i].next_time < first->next_time)
				first = &cpus[i];
		if (first->next_time > until)
			break;
		deliver_next(live, first);
	}
	deliver(live, &(struct record){ .type = RECORD_ROUND });
}

/* Starts delayed sampling when that is due. Gives the time to the next thing to do; 0 at the end.
 */
static uint64_t follow_schedule(struct live *live)
{
	const struct target *target = live->request.target;
	uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - live->started;

	if (elapsed < target->delay)
		return MIN(target->delay - elapsed, TICK);
	if (!live->sampler.enabled)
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

		sampler_wait(&live->sampler, -1, boot_is_profiler() ? MIN(wait, BOOT_TICK) : wait);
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
		if (sampler_follow_hotplug(&live->sampler))
			for_each_process(live, describe_process);
		if (!scope_is_alive(&live->scope))
			break;
	}
	sampler_disable(&live->sampler);
	progress_end(&progress);
	live->ended = clock_ns(CLOCK_MONOTONIC);
	describe_modules(live);
	drain(live, true);
	sampler_elicit_losses(&live->sampler);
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
	return (uint64_t)live->sampler.ring_size * live->sampler.cpus.count;
}

void live_close(struct live *live)
{
	sampler_close(&live->sampler);
	/* A terminal's Ctrl-C has reached the command too; let it end in its own way. */
	workload_stop(&live->workload, signals_stop_request() == SIGINT ? CTRL_C_GRACE_MS : 0);
	signals_finish();
	module_list_free(&live->modules);
	scope_free(&live->scope);
}
