#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/common/capture.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "cmd/stacks/survey.h"
#include "event/poll/halt.h"
#include "event/process/priority.h"
#include "event/process/signals.h"
#include "event/process/task_stat.h"

static const char *const help[] = {
	"usage: prof stacks [OPTIONS] [--] [COMMAND ARGS...]\n"
	"Shows where every thread is: now, or when a signal is about to kill its process.\n"
	"\n"
	"Now:       -p PIDS|NAME   -t TIDS   -a the whole system\n"
	"At death:  --crash -p PID|NAME   or a COMMAND\n"
	"           -r PRIORITY (above that of the real-time threads to be stopped)\n"
	"View:      --inline   --full-source-path   -o FILE\n"
	"           --format text|json|folded|pprof   --serial\n",
	PATH_HELP,
	"\n"
	"  prof stacks -p dnsmasq            why it hangs\n"
	"  prof stacks -- ./app              where it crashes\n",
	NULL,
};

struct stacks_options {
	struct target target;
	struct sample_options sampling;
	struct presentation presentation;
	struct search_paths paths;
	bool crash;
};

static const struct flag flags[] = {
	FLAG(0, "crash", NO_VALUE, flag_true, struct stacks_options, crash),
	{ 0 },
};

struct stacks {
	const struct stacks_options *options;
	struct collector collector;
	struct survey survey;
	struct workload workload;
	struct output output;
};

static bool survey_target(struct stacks *stacks, const struct target *target, struct error *error)
{
	struct scope scope;
	bool ok = scope_init(&scope, target, 0, error) &&
		  (!target->all || scope_narrow_to_processes(&scope, error));
	const struct scope_thread *threads = scope.threads.items;

	for (uint32_t i = 0, end = 0; ok && i < scope.threads.count; i = end) {
		while (end < scope.threads.count && threads[end].pid == threads[i].pid)
			end++;
		ok = survey_process(&stacks->survey, threads + i, end - i) || fail_memory(error);
		if (signals_stop_request())
			break;
	}
	scope_free(&scope);
	return ok && (stacks->collector.profile.threads.all.count ||
		      fail(error, "the threads have exited; `ps` lists those that run"));
}

static bool show(struct stacks *stacks, struct error *error)
{
	struct profile *profile = &stacks->collector.profile;
	uint32_t count = profile->threads.all.count;
	struct totals totals = { THREADS_EVENT, .samples = count, .weight = count };

	profile->has_stacks = true;
	if (!array_append(&profile->events, &totals, 1, sizeof(totals)))
		return fail_memory(error);
	return present(&stacks->collector, &stacks->output, error);
}

static bool show_now(struct stacks *stacks, struct error *error)
{
	bool ok;

	signals_catch();
	halt_forbid_suspension(true);
	ok = survey_target(stacks, &stacks->options->target, error);
	halt_forbid_suspension(false);
	signals_finish();
	return ok && show(stacks, error);
}

static bool find_process(const struct target *target, uint32_t *pid, struct error *error)
{
	struct scope scope;
	bool ok = scope_init(&scope, target, 0, error);
	const struct scope_thread *threads = scope.threads.items;

	if (ok && (!scope.threads.count || threads->pid != threads[scope.threads.count - 1].pid))
		ok = fail(error, "--crash watches one process, which '%s' is not; give its number",
			  target->pids);
	*pid = ok ? threads->pid : 0;
	scope_free(&scope);
	return ok;
}

/* The process is let go before anything is named or written, which can take long. */
static bool show_crash(struct stacks *stacks, struct watch *watch, struct error *error)
{
	char pid[16];
	bool ok;

	text_format(pid, sizeof(pid), "%u", watch->process.pid);
	watch_freeze(watch);
	stacks->survey.watch = watch;
	ok = survey_target(stacks, &(struct target){ .pids = pid }, error);
	watch_let_die(watch);
	ok = ok && show(stacks, error);
	while (watch_wait(watch))
		watch_let_die(watch);
	return ok;
}

static bool await_crash(struct stacks *stacks, struct error *error)
{
	const struct stacks_options *options = stacks->options;
	struct workload *workload = &stacks->workload;
	struct watch watch = { { .kernel = stacks->survey.kernel,
				 .memory = -1,
				 .is_our_child = options->target.command },
			       workload,
			       .own_rank = stacks->survey.own_rank };
	bool ok = workload_prepare(workload, &options->target,
				   presentation_needs_stdout(&options->presentation), error);

	signals_catch();
	watch.process.pid = (uint32_t)workload->pid;
	ok = ok && (workload->pid || find_process(&options->target, &watch.process.pid, error)) &&
	     watch_attach(&watch, error) && workload_start(workload, error);
	if (ok && watch_wait(&watch))
		ok = show_crash(stacks, &watch, error);
	else if (ok && !signals_stop_request())
		warn(watch.warned_of_rank
			     ? "no fatal signal was seen in the watched threads of process %u"
			     : "process %u has ended without a signal that could be caught",
		     watch.process.pid);
	if (workload->held)
		workload_stop(workload, 0);
	else if (workload->pid)
		warn("%s (pid %d) still runs after SIGTERM; left running", workload->argv[0],
		     workload->pid);
	watch_free(&watch);
	return ok;
}

static bool take_rank(struct survey *survey, uint64_t priority, struct error *error)
{
	struct task_stat own = { 0 };

	if (!priority_take((uint32_t)priority, error))
		return false;
	task_stat_get((uint32_t)getpid(), 0, &own);
	survey->own_rank = own.rank;
	return true;
}

static int run(const struct stacks_options *options)
{
	struct stacks stacks = { .options = options };
	struct recording recording;
	struct utsname names;
	struct error error;
	bool ok;

	uname(&names);
	recording_init(&recording);
	recording.live = true;
	recording.release = names.release;
	recording.machine = registers_machine(names.machine);
	stacks.survey = (struct survey){ &stacks.collector.session, &stacks.collector.profile,
					 arch_of_name(recording.machine), 0, NULL };
	ok = (collector_init(&stacks.collector, &recording, &options->presentation.view,
			     &options->paths, memory_budget(0)) ||
	      fail_memory(&error)) &&
	     paths_check(&options->paths, &error) &&
	     take_rank(&stacks.survey, options->sampling.realtime, &error) &&
	     output_open(&stacks.output, options->presentation.path, NULL, &error);
	if (ok) {
		session_complete(&stacks.collector.session);
		ok = options->crash ? await_crash(&stacks, &error) : show_now(&stacks, &error);
		ok = output_close(&stacks.output, ok, &error);
	}
	collector_free(&stacks.collector);
	recording_free(&recording);
	return capture_status(&options->target, &stacks.workload, ok ? NULL : &error);
}

/* Copies to PICKED, which ends like any table, those of ALL that NAMES lists. */
static const struct flag *pick(struct flag *picked, const struct flag *all, const char *names)
{
	struct flag *next = picked;

	for (; all->name; all++)
		if (*all->name && list_has(names, all->name))
			*next++ = *all;
	*next = *all;
	return picked;
}

static void settle(struct stacks_options *options, char **words)
{
	struct target *target = &options->target;
	const struct format *format;

	target->command = *words ? words : NULL;
	if (target->all + !!target->pids + !!target->tids + !!*words != 1)
		usage_error(&command_stacks, "give one of -p PID, -t TID, -a or a command");
	if (options->crash && (target->all || target->tids))
		usage_error(&command_stacks, "--crash watches one process; give it with -p");
	options->crash |= *words != NULL;
	presentation_settle(&command_stacks, &options->presentation);
	format = options->presentation.view.format;
	if (!format->write_threads && !format->encode)
		usage_error(&command_stacks,
			    "the %s format holds no threads; use text, json or folded",
			    format->name);
}

static int stacks_main(int argc, char **argv)
{
	struct stacks_options options = { .presentation = presentation_default() };
	struct flag target[4], sampling[2], view[7];
	const struct flag_group groups[] = {
		{ flags, &options },
		{ pick(target, target_flags, "all-cpus,pid,tid"), &options.target },
		{ pick(sampling, sampling_flags, "realtime"), &options.sampling },
		{ pick(view, view_flags, "inline,no-inline,full-source-path,format,serial,output"),
		  &options.presentation },
		{ path_flags, &options.paths },
		{ 0 },
	};

	settle(&options, options_parse(&command_stacks, argc, argv, groups, OPTIONS_FIRST));
	return run(&options);
}

const struct command command_stacks = { "stacks", "show where a process hangs or crashes", help,
					stacks_main };
