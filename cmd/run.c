#include <unistd.h>

#include "cmd/capture.h"
#include "cmd/present.h"
#include "cmd/resources.h"
#include "event/boot.h"
#include "report/timeline.h"

static const char help[] =
	"usage: prof run [OPTIONS] [--] [COMMAND ARGS...]\n"
	"Samples a command, some processes or the whole system, and prints a report.\n"
	"\n" TARGET_HELP SAMPLING_HELP VIEW_HELP
	"Filters:   --comms LIST   --dsos LIST   --symbols LIST\n" PATH_HELP "\n"
	"  prof run -g -- make -j2           a command and its children, with stacks\n"
	"  prof run -p dnsmasq --duration 5  a running process\n"
	"  prof run -a -s comm               the whole system until Ctrl-C, by command\n";

struct run_options {
	struct target target;
	struct sampling sampling;
	struct presentation presentation;
	struct search_paths paths;
	uint64_t budget;
};

static bool sample(struct live *live, const struct live_request *request,
		   struct collector *collector, struct record_sink sink,
		   const struct run_options *options, struct error *error)
{
	bool ok = live_open(live, request, error) &&
		  (collector_init(collector, &live->recording, &options->presentation.view,
				  &options->paths, capture_budget_left(live, options->budget)) ||
		   fail_memory(error)) &&
		  live_start(live, sink, error);

	if (ok)
		live_run(live);
	live_close(live);
	return ok;
}

/* The file is opened last, in the root that init has moved to. Failing that, the console serves. */
static bool run_at_boot(struct live *live, const struct live_request *request,
			struct collector *collector, const struct run_options *options,
			struct error *error)
{
	const struct view *view = &options->presentation.view;
	struct timeline timeline = { 0 };
	struct output output;
	bool ok = sample(live, request, collector,
			 timeline_sink(&timeline, collector_sink(collector)), options, error);

	if (!ok)
		return false;
	if (!output_open(&output, options->presentation.path, NULL, error)) {
		command_failed(error);
		output_open(&output, NULL, NULL, error);
	}
	ok = present(collector, &output, error);
	if (view->format == FORMAT_TEXT && !view->separator) {
		timeline_write(&timeline, &output.out);
	} else {
		struct out console;

		out_init(&console, STDERR_FILENO);
		timeline_write(&timeline, &console);
		out_flush(&console);
	}
	timeline_free(&timeline);
	return output_close(&output, ok, error);
}

static int run(const struct run_options *options, const struct live_request *request)
{
	struct live live = { .request = *request };
	struct collector collector = { 0 };
	struct output output;
	struct error error;
	bool ok = paths_check(&options->paths, &error);

	if (ok && boot_is_profiler()) {
		ok = run_at_boot(&live, request, &collector, options, &error);
	} else if (ok && (ok = output_open(&output, options->presentation.path, NULL, &error))) {
		ok = sample(&live, request, &collector, collector_sink(&collector), options,
			    &error) &&
		     present(&collector, &output, &error);
		ok = output_close(&output, ok, &error);
	}
	collector_free(&collector);
	recording_free(&live.recording);
	return capture_status(live.request.target, &live.workload, ok ? NULL : &error);
}

/* A boot cannot be repeated through a pipe, and the top rows would all be callers of idle. */
static void widen_for_boot(struct view *view)
{
	view->brief = false;
	view->percent_limit = PERCENT / 10;
	if (view->children == UNSAID)
		view->children = NO;
}

static int run_main(int argc, char **argv)
{
	struct run_options options = { .presentation = presentation_default() };
	const struct flag_group groups[] = {
		{ target_flags, &options.target },
		{ sampling_flags, &options.sampling },
		{ view_flags, &options.presentation },
		{ filter_flags, &options.presentation.view },
		{ path_flags, &options.paths },
		{ memory_flags, &options.budget },
		{ 0 },
	};
	char **words = options_parse(&command_run, argc, argv, groups, OPTIONS_FIRST);
	struct live_request request;

	target_settle(&command_run, &options.target, words);
	presentation_settle(&command_run, &options.presentation);
	if (boot_is_profiler() && options.presentation.view.brief)
		widen_for_boot(&options.presentation.view);
	options.budget = memory_budget(options.budget);
	request = capture_request(&command_run, &options.target, &options.sampling, options.budget);
	request.divert_output = presentation_needs_stdout(&options.presentation);
	return run(&options, &request);
}

const struct command command_run = { "run", "sample and report in one pass", help, run_main };
