#include "event/poll/sampler.h"

#include <unistd.h>

#include "arch/frames.h"
#include "base/clock.h"
#include "base/text.h"
#include "event/poll/census.h"
#include "event/poll/cpu_times.h"
#include "event/poll/meter.h"
#include "event/poll/tell.h"
#include "event/poll/visit.h"
#include "event/process/signals.h"

enum {
	US_PER_SECOND = 1000000,
	USUAL_RATE = 100,
	HIGHEST_RATE = 2000,
	TICKS_A_ROUND = 10, /* in which every process is looked at once */
	SLOWEST = 10, /* times the usual interval */
	COST_PERMILLE = 37 /* of one CPU, which a rate of our own choosing keeps to */
};

static struct poller *poller_of(struct sample_source *source)
{
	return CONTAINER_OF(source, struct poller, base);
}

static uint64_t now_us(void)
{
	return clock_ns(CLOCK_MONOTONIC) / NS_PER_US;
}

uint32_t poll_coarse_tick(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC, &step);
	return step.tv_nsec > 1000 ? (uint32_t)((NS_PER_SECOND + step.tv_nsec / 2) / step.tv_nsec)
				   : 0;
}

static bool check_request(const struct sample_source *source, struct error *error)
{
	const struct capture_request *request = source->request;
	const char *events = request->sampling->events;
	const char *why = source->why ? source->why : "--sampler poll does not use perf_event";
	struct task_stat stat;

	if (events && !list_has("cpu-clock,task-clock", events))
		return fail(error,
			    "cannot open %s: %s, and polling sees only CPU time; leave -e out",
			    events, why);
	if (request->target->boot)
		return fail(error,
			    "cannot profile a boot: %s, and polling would miss most of its brief "
			    "processes; boot a kernel with CONFIG_PERF_EVENTS",
			    why);
	return task_stat_get((uint32_t)getpid(), 0, &stat) ||
	       fail(error,
		    "cannot sample: %s, and polling needs /proc; run `mount -t proc proc /proc`",
		    why);
}

static void choose_interval(struct poller *poller)
{
	const struct sample_options *sampling = poller->base.request->sampling;
	uint64_t interval = sampling->period ? sampling->period / NS_PER_US
			    : sampling->rate ? US_PER_SECOND / sampling->rate
					     : US_PER_SECOND / USUAL_RATE;

	if (interval < US_PER_SECOND / HIGHEST_RATE)
		warn("cannot poll more than %d times a second (polling at that rate)",
		     HIGHEST_RATE);
	poller->interval =
		(uint32_t)MIN(MAX(interval, US_PER_SECOND / HIGHEST_RATE), US_PER_SECOND);
	poller->least_interval = sampling->period || sampling->rate ? 0 : poller->interval;
}

static bool add_event(struct poller *poller, struct event_attr attr)
{
	const struct sample_options *sampling = poller->base.request->sampling;
	struct recording *recording = poller->base.recording;
	uint32_t index = recording->events.count;

	attr.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD |
			   (sampling->off_cpu ? SAMPLE_ID : 0) |
			   (sampling->call_graph ? SAMPLE_CALLCHAIN : 0);
	attr.read_format = READ_ID;
	attr.flags |= ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID;
	attr.clock = CLOCK_MONOTONIC;
	if (poller->stack_size) {
		attr.sample_type |= SAMPLE_REGS_USER | SAMPLE_STACK_USER;
		attr.flags |= ATTR_EXCLUDE_CALLCHAIN_USER;
		attr.user_registers = poller->kernel->frames->sampled;
		attr.user_stack_size = poller->stack_size;
	}
	return recording_add_event(recording, &attr) &&
	       recording_add_id(recording, index + 1, index);
}

static bool describe_events(struct poller *poller)
{
	const struct sample_options *sampling = poller->base.request->sampling;
	struct recording *recording = poller->base.recording;

	recording->polled = true;
	recording->count_unit = NS_PER_SECOND / DEFAULT_RATE;
	recording->off_cpu = sampling->off_cpu;
	poller->stack_size = sampling->stack_size ? (uint32_t)ALIGN_UP(sampling->stack_size, 8)
						  : DEFAULT_STACK_COPY;
	if (!sampling->call_graph || sampling->call_graph == CALL_GRAPH_KERNEL ||
	    !poller->kernel->frames)
		poller->stack_size = 0;
	return add_event(poller, (struct event_attr){ .type = TYPE_SOFTWARE,
						      .period = US_PER_SECOND / poller->interval,
						      .flags = ATTR_FREQ | ATTR_MMAP | ATTR_MMAP2 |
							       ATTR_COMM | ATTR_COMM_EXEC |
							       ATTR_TASK | ATTR_KSYMBOL }) &&
	       (!sampling->off_cpu || add_event(poller, attr_for_switches()));
}

static void give_notice(const struct poller *poller)
{
	const char *why = poller->base.why;
	char tick[128] = "";

	if (poll_coarse_tick())
		text_format(
			tick, sizeof(tick),
			"the kernel has only a %u Hz tick, so shares of periodic work can be skewed",
			poll_coarse_tick());
	if (why && poller->may_stop)
		warn("%s, so polling: running threads are stopped briefly, which can cut a large read "
		     "or write short%s%s",
		     why, *tick ? "; " : "", tick);
	else if (why)
		warn("%s, so counting each thread's CPU time; for functions, name a process with -p, "
		     "or give --sampler poll to stop any that runs",
		     why);
	else if (*tick)
		warn("%s", tick);
}

static bool poll_open(struct sample_source *source, struct error *error)
{
	struct poller *poller = poller_of(source);
	struct task_stat own = { 0 };

	poller->newest_fd = -1;
	if (!check_request(source, error))
		return false;
	source->recording->machine = registers_machine(source->recording->machine);
	poller->kernel = arch_of_name(source->recording->machine);
	poller->own_pid = (uint32_t)getpid();
	task_stat_get(poller->own_pid, 0, &own);
	poller->own_rank = own.rank;
	poller->now = now_us();
	poller->random = (uint32_t)poller->now;
	poller->reaped_before = meter_reaped();
	poller->cpu_times.not_interrupts = CERTAIN;
	poller->may_stop = !source->scope->whole_cpus || !source->why;
	choose_interval(poller);
	if (!describe_events(poller) || !census_begin(poller))
		return fail_memory(error);
	give_notice(poller);
	return true;
}

static void poll_describe(struct sample_source *source)
{
	struct poller *poller = poller_of(source);

	tell_remark_names(poller);
	if (source->scope->whole_cpus)
		tell(poller, (struct owner){ NO_PID, NO_PID, 0 },
		     (struct record){ RECORD_COMM, .comm = "[system]" });
}

/* One slow step, such as opening a program's tables, must not cost many samples. */
static void keep_to_cost(struct poller *poller)
{
	uint64_t own = clock_ns(CLOCK_THREAD_CPUTIME_ID) / NS_PER_US;
	uint64_t allowed = (poller->now - poller->round_began) * COST_PERMILLE / 1000;
	uint64_t interval = poller->interval * (own - poller->own_time) / MAX(allowed, 1);

	interval = (poller->interval + MIN(interval, 2ULL * poller->interval)) / 2;
	if (poller->least_interval && poller->round_began)
		poller->interval = (uint32_t)MIN(MAX(interval, poller->least_interval),
						 SLOWEST * (uint64_t)poller->least_interval);
	poller->own_time = own;
	poller->round_began = poller->now;
}

static void run_round(struct poller *poller, enum reach reach)
{
	visit_all(poller, reach);
	if (poller->base.scope->whole_cpus)
		cpu_times_update(poller);
	glimpses_tidy();
	keep_to_cost(poller);
	poller->next_round = poller->now + (uint64_t)TICKS_A_ROUND * poller->interval;
}

static void poll_enable(struct sample_source *source, bool on)
{
	struct poller *poller = poller_of(source);
	const struct target *target = source->request->target;

	if (!on)
		return;
	poller->now = now_us();
	if (source->scope->from_exec && !target->delay) {
		/* It still has our name and memory, and may be gone before we see its own. */
		struct polled_process *command = poller_process(poller, 0);

		command->image = UINT64_MAX;
		text_format(process_thread(command, 0)->stat.comm, COMM_SIZE, "%s",
			    base_name(target->command[0]));
	} else {
		run_round(poller, REACH_THREADS);
	}
	poller->is_counting = true;
	poller->next_tick = poller->now;
}

static void poll_wait(struct sample_source *source, uint64_t timeout)
{
	uint64_t next = poller_of(source)->next_tick * NS_PER_US, now = clock_ns(CLOCK_MONOTONIC);

	signals_wait(NULL, 0, MIN(timeout, next - MIN(now, next)));
}

/* Ticks come at random, so that they cannot fall in step with periodic work. */
static void run_tick(struct poller *poller)
{
	uint32_t step = poller->interval / 2 + poller_random(poller, poller->interval);
	bool only_rounds = !poller->is_counting || !poller->may_stop;

	if (only_rounds || poller->now >= poller->next_round)
		run_round(poller, REACH_PROCESSES);
	else
		visit_all(poller, REACH_BUSY);
	poller->next_tick = only_rounds ? poller->next_round
					: MAX(poller->next_tick + step, poller->now + step / 4);
}

static void poll_deliver(struct sample_source *source, bool last)
{
	struct poller *poller = poller_of(source);

	poller->now = MAX(now_us(), poller->now + 1);
	visit_collect(poller);
	if (last) {
		poller->has_ended = true;
		run_round(poller, REACH_THREADS);
		visit_finish(poller);
	} else if (poller->now >= poller->next_tick) {
		run_tick(poller);
	}
}

static void poll_close(struct sample_source *source)
{
	struct poller *poller = poller_of(source);

	glimpses_finish();
	while (poller->processes.count)
		census_remove_process(poller, poller->processes.count - 1);
	array_free(&poller->processes);
	array_free(&poller->cpu_times.cpus);
	if (poller->newest_fd >= 0)
		close(poller->newest_fd);
}

const struct sampler sampler_poll = {
	.state_size = sizeof(struct poller),
	.open = poll_open,
	.describe = poll_describe,
	.enable = poll_enable,
	.wait = poll_wait,
	.deliver = poll_deliver,
	.close = poll_close,
};
