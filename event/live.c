#include "event/live.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/progress.h"
#include "base/text.h"
#include "event/perf/sampler.h"
#include "event/poll/sampler.h"
#include "event/process/boot.h"
#include "event/process/priority.h"
#include "event/process/signals.h"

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

static void count_cpus(struct recording *recording)
{
	char list[CPU_LIST_SIZE];
	uint64_t first, last;

	cpus_read("present", list);
	for (const char *rest = list; ranges_next(&rest, &first, &last);)
		recording->cpu_limit = (uint32_t)last + 1;
	cpus_read("online", list);
	recording->online_cpus = 0;
	for (const char *rest = list; ranges_next(&rest, &first, &last);)
		recording->online_cpus += (uint32_t)(last - first + 1);
}

static bool describe_machine(struct recording *recording)
{
	struct utsname names;

	uname(&names);
	count_cpus(recording);
	recording->live = true;
	recording->host = arena_string(&recording->arena, names.nodename);
	recording->release = arena_string(&recording->arena, names.release);
	recording->machine = arena_string(&recording->arena, names.machine);
	return recording->host && recording->release && recording->machine;
}

static bool open_sampler(struct live *live, const struct sampler *sampler, const char *why,
			 struct error *error)
{
	live->sampler = sampler;
	live->source = calloc(1, sampler->state_size);
	if (!live->source)
		return fail_memory(error);
	*live->source = (struct sample_source){ &live->request, &live->recording, &live->scope,
						.sink = { deliver, live }, .why = why };
	return sampler->open(live->source, error);
}

static void close_source(struct live *live)
{
	if (live->source)
		live->sampler->close(live->source);
	free(live->source);
	live->source = NULL;
}

static bool open_source(struct live *live, struct error *error)
{
	const struct sample_options *sampling = live->request.sampling;
	const char *why = NULL;

	if (sampling->sampler != SAMPLER_POLL) {
		if (open_sampler(live, &sampler_perf, NULL, error))
			return true;
		if (sampling->sampler == SAMPLER_PERF || sampling->latency ||
		    !(why = perf_obstacle(live->request.open)))
			return false;
		close_source(live);
	}
	return open_sampler(live, &sampler_poll, why, error);
}

static bool raise_priority(struct live *live, struct error *error)
{
	uint32_t priority = (uint32_t)live->request.sampling->realtime;

	if (!priority_take(priority, error))
		return false;
	live->is_realtime = priority != 0;
	return true;
}

bool live_open(struct live *live, const struct capture_request *request, struct error *error)
{
	const struct target *target = request->target;

	*live = (struct live){ .request = *request };
	recording_init(&live->recording);
	live->recording.shows_progress = request->shows_progress;
	if (!workload_prepare(&live->workload, target, request->divert_output, error))
		return false;
	signals_catch();
	/* So that a busy system lets us keep up: where we may, and the user has not chosen. */
	if (!getpriority(PRIO_PROCESS, 0))
		setpriority(PRIO_PROCESS, 0, OUR_NICENESS);
	/* Init may ask every process to leave, on its way from one root to the next. */
	if (target->boot && target->duration)
		(void)signal(SIGTERM, SIG_IGN);
	return (describe_machine(&live->recording) || fail_memory(error)) &&
	       scope_init(&live->scope, target, (uint32_t)live->workload.pid, error) &&
	       raise_priority(live, error) && open_source(live, error);
}

static void announce_ourselves(struct live *live, uint32_t pid)
{
	struct record record = {
		.type = RECORD_COMM, .pid = pid, .tid = pid, .time = live->ended, .comm = "prof"
	};

	deliver(live, &record);
}

static void enable(struct live *live, bool on)
{
	live->enabled = on;
	live->sampler->enable(live->source, on);
	if (on)
		live->enabled_at = clock_ns(CLOCK_MONOTONIC);
}

bool live_start(struct live *live, struct record_sink sink, struct error *error)
{
	live->sink = sink;
	live->sampler->describe(live->source);
	/* Until its exec a command has our maps, and perf would take our libraries for its own. */
	if (live->scope.from_exec)
		announce_ourselves(live, (uint32_t)live->workload.pid);
	if (!live->request.target->delay)
		enable(live, true);
	live->started = clock_ns(CLOCK_MONOTONIC);
	return workload_start(&live->workload, error);
}

static void run_round(struct live *live, bool last)
{
	live->round_began = clock_ns(CLOCK_MONOTONIC);
	live->sampler->deliver(live->source, last);
	deliver(live, &(struct record){ .type = RECORD_ROUND });
}

/* Starts delayed sampling when it is due. Gives the time to the next step; 0 at the end. */
static uint64_t follow_schedule(struct live *live)
{
	const struct target *target = live->request.target;
	uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - live->started;

	if (elapsed < target->delay)
		return MIN(target->delay - elapsed, TICK);
	if (!live->enabled)
		enable(live, true);
	elapsed -= target->delay;
	if (!target->duration)
		return TICK;
	return elapsed < target->duration ? MIN(target->duration - elapsed, TICK) : 0;
}

static void follow(struct live *live)
{
	const struct target *target = live->request.target;
	/* A command may have its own use for the terminal. */
	bool shows_progress = live->request.shows_progress && !target->command;
	struct progress progress = { .step = shows_progress ? "sampling; Ctrl-C ends it" : NULL };
	uint64_t wait, checked = 0;

	while (!live->stopped && !signals_stop_request() && !workload_ended(&live->workload) &&
	       (wait = follow_schedule(live))) {
		live->sampler->wait(live->source, target->boot ? MIN(wait, BOOT_TICK) : wait);
		if (target->boot)
			boot_follow_root();
		run_round(live, false);
		if (live->round_began - checked < TICK)
			continue;
		checked = live->round_began;
		progress_update(&progress, 0, 0);
		if (!scope_is_alive(&live->scope))
			break;
	}
	enable(live, false);
	progress_end(&progress);
}

void live_run(struct live *live)
{
	follow(live);
	live->ended = clock_ns(CLOCK_MONOTONIC);
	live->recording.duration = live->enabled_at ? live->ended - live->enabled_at : 0;
	if (live->request.target->boot)
		boot_take_console();
	run_round(live, true);
	/* The waits that are under way last until this. */
	if (live->recording.off_cpu)
		announce_ourselves(live, (uint32_t)getpid());
}

uint64_t live_buffer_bytes(const struct live *live)
{
	return live->source->buffer_bytes;
}

bool live_is_losing(const struct live *live)
{
	return live->source->is_losing;
}

void live_close(struct live *live)
{
	close_source(live);
	/* Making the result can take seconds, and is in no hurry. */
	if (live->is_realtime)
		priority_give_up();
	/* A terminal's Ctrl-C has reached the command too; let it end in its own way. */
	workload_stop(&live->workload, signals_stop_request() == SIGINT ? CTRL_C_GRACE_MS : 0);
	signals_finish();
	scope_free(&live->scope);
}
