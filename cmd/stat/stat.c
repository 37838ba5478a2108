#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/common/capture.h"
#include "cmd/common/output.h"
#include "cmd/stat/table.h"
#include "event/perf/attrs.h"
#include "event/perf/event_list.h"
#include "event/process/signals.h"

#define OTHER_EVENTS \
	",context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"
#define TICK (100 * NS_PER_MS)

static const char *const help[] = {
	"usage: prof stat [OPTIONS] [--] [COMMAND ARGS...]\n"
	"Counts events, and prints the counts to stderr.\n"
	"\n",
	TARGET_HELP,
	DELAY_HELP,
	"Counting:  -e EVENTS (`prof check --events` lists them)\n"
	"           -r N runs, with the spread   -I MS print at intervals\n"
	"Output:    -x SEPARATOR   -o FILE\n"
	"\n"
	"  prof stat -r 10 -- ./app\n"
	"  prof stat -a -I 1000 -e context-switches,irq:softirq_entry\n",
	NULL,
};

struct stat_run {
	struct target target;
	const char *events, *path;
	uint64_t repeat, interval;
	struct abilities abilities;
	struct recording recording;
	struct workload workload;
	struct counters counters;
	struct reading *readings;
	struct stat_table table;
	struct output output;
	uint64_t started, last_read;
	struct rusage inherited; /* of the children of a shell that has become us by exec */
};

static const struct flag flags[] = {
	FLAG('e', "event", VALUE, flag_list, struct stat_run, events),
	FLAG('r', "repeat", VALUE, flag_positive, struct stat_run, repeat),
	FLAG('I', "interval-print", VALUE, flag_milliseconds, struct stat_run, interval),
	FLAG('x', "field-separator", VALUE, flag_separator, struct stat_run, table.separator),
	FLAG('o', "output", VALUE, flag_text, struct stat_run, path),
	{ 0 },
};

static void take_readings(struct stat_run *run)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct out *out = &run->output.out;

	counters_read(&run->counters, run->readings, run->recording.events.count);
	stat_table_add(&run->table, run->readings, now - run->last_read);
	run->last_read = now;
	if (!run->interval)
		return;
	if (!output_begin(&run->output)->total && !run->table.separator)
		out_string(out, "#           time             counts unit events\n");
	stat_table_write(&run->table, now - run->started, out);
	stat_table_clear(&run->table);
	out_flush(out);
}

static bool goes_on(struct stat_run *run, const struct scope *scope)
{
	return !signals_stop_request() && !workload_ended(&run->workload) &&
	       scope_is_alive(scope) && !run->output.out.error;
}

/* Waits until TIME has passed since the start, or for ever if it is 0. */
static void follow(struct stat_run *run, const struct scope *scope, uint64_t time,
		   uint64_t interval)
{
	for (uint64_t next = interval; goes_on(run, scope);) {
		uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - run->started;

		if (time && elapsed >= time)
			return;
		if (interval && elapsed >= next) {
			take_readings(run);
			next = (elapsed / interval + 1) * interval;
		}
		signals_wait(NULL, 0,
			     MIN(MIN(TICK, time ? time - elapsed : TICK),
				 interval ? next - elapsed : TICK));
	}
}

static bool count(struct stat_run *run, const struct scope *scope, struct error *error)
{
	const struct target *target = &run->target;

	if (!counters_open(&run->counters, &run->abilities, scope, &run->recording,
			   scope->from_exec && !target->delay, error))
		return false;
	if (!scope->from_exec && !target->delay)
		counters_enable(&run->counters);
	run->started = clock_ns(CLOCK_MONOTONIC);
	if (!workload_start(&run->workload, error))
		return false;
	if (target->delay) {
		follow(run, scope, target->delay, 0);
		counters_enable(&run->counters);
		run->started = clock_ns(CLOCK_MONOTONIC);
	}
	run->last_read = run->started;
	follow(run, scope, target->duration, run->interval);
	/* A run that a signal cut short would pull down the mean of the whole ones. */
	if (!run->table.runs || !signals_stop_request())
		take_readings(run);
	return true;
}

static bool run_once(struct stat_run *run, struct error *error)
{
	bool needs_stdout = run->table.separator && run->output.out.fd == STDOUT_FILENO;
	struct scope scope = { 0 };
	bool ok;

	signals_restore();
	ok = workload_prepare(&run->workload, &run->target, needs_stdout, error);
	signals_catch();
	ok = ok && scope_init(&scope, &run->target, (uint32_t)run->workload.pid, error) &&
	     abilities_fit_scope(&run->abilities, &scope, error) && count(run, &scope, error);
	workload_stop(&run->workload, signals_stop_request() == SIGINT ? CTRL_C_GRACE_MS : 0);
	counters_close(&run->counters);
	scope_free(&scope);
	return ok;
}

static void write_title(const struct stat_run *run, struct out *out)
{
	const struct target *target = &run->target;

	out_string(out, "\n Performance counter stats for ");
	out_string(out, target->pids   ? "process id '"
			: target->tids ? "thread id '"
			: target->cpus ? "'CPU(s) "
				       : "'");
	if (target->pids || target->tids || target->cpus)
		out_name(out, target->pids   ? target->pids
			      : target->tids ? target->tids
					     : target->cpus);
	else if (target->all)
		out_string(out, "system wide");
	else
		for (char *const *word = target->command; *word; word++) {
			out_name(out, *word);
			out_repeat(out, ' ', word[1] != NULL);
		}
	out_printf(out, run->table.runs > 1 ? "' (%u runs):\n\n" : "':\n\n", run->table.runs);
}

static void write_cpu_times(const struct rusage *inherited, struct out *out)
{
	struct timeval user, system;
	struct rusage usage;

	if (getrusage(RUSAGE_CHILDREN, &usage))
		return;
	timersub(&usage.ru_utime, &inherited->ru_utime, &user);
	timersub(&usage.ru_stime, &inherited->ru_stime, &system);
	out_printf(out, "%8u.%06u000 seconds user\n%8u.%06u000 seconds sys\n\n",
		   (uint32_t)user.tv_sec, (uint32_t)user.tv_usec, (uint32_t)system.tv_sec,
		   (uint32_t)system.tv_usec);
}

static void write_result(struct stat_run *run)
{
	const struct target *target = &run->target;
	struct out *out = output_begin(&run->output);

	if (!run->table.separator)
		write_title(run, out);
	stat_table_write(&run->table, 0, out);
	if (run->table.separator)
		return;
	stat_table_write_elapsed(&run->table, out);
	if (run->table.runs == 1 && !target->all && !target->cpus && !target->pids && !target->tids)
		write_cpu_times(&run->inherited, out);
}

static bool run_all(struct stat_run *run, struct error *error)
{
	struct recording *recording = &run->recording;
	bool whole_cpus =
		!run->target.pids && !run->target.tids && (run->target.all || run->target.cpus);

	if (!run->events)
		run->events = whole_cpus ? "cpu-clock" OTHER_EVENTS : "task-clock" OTHER_EVENTS;
	if (!abilities_probe(&run->abilities, event_open, error) ||
	    !events_parse(recording, run->events, error) ||
	    !attrs_fit_privilege(&run->abilities, recording, error))
		return false;
	run->readings =
		arena_array(&recording->arena, recording->events.count, sizeof(*run->readings));
	run->table.tallies =
		arena_array(&recording->arena, recording->events.count, sizeof(struct tally));
	if (!run->readings || !run->table.tallies)
		return fail_memory(error);
	getrusage(RUSAGE_CHILDREN, &run->inherited);
	for (uint64_t i = 0; i < run->repeat && !signals_stop_request(); i++)
		if (!run_once(run, error))
			return false;
	if (run->table.runs)
		write_result(run);
	return true;
}

static int stat_main(int argc, char **argv)
{
	struct stat_run run = { .repeat = 1, .table.recording = &run.recording };
	const struct flag_group groups[] = { { target_flags, &run.target },
					     { flags, &run },
					     { 0 } };
	struct error error;
	bool ok;

	target_settle(&command_stat, &run.target,
		      options_parse(&command_stat, argc, argv, groups, OPTIONS_FIRST));
	if (run.repeat > 1 && (run.interval || (!run.target.command && !run.target.duration)))
		usage_error(&command_stat,
			    "-r needs a command or a --duration, and does not go with -I");
	recording_init(&run.recording);
	ok = output_open(&run.output, run.path, NULL, &error);
	if (ok && !run.path)
		run.output.out.fd = STDERR_FILENO;
	ok = ok && output_close(&run.output, run_all(&run, &error), &error);
	recording_free(&run.recording);
	return capture_status(&run.target, &run.workload, ok ? NULL : &error);
}

const struct command command_stat = { "stat", "count events", help, stat_main };
