#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/common/intervals.h"
#include "cmd/common/keeper.h"
#include "cmd/common/profiling.h"
#include "cmd/common/resources.h"
#include "report/advice.h"
#include "report/timeline.h"

enum {
	KEPT_PART = 4 /* of the budget, at most */
};

static const char *const help[] = {
	"usage: prof run [OPTIONS] [--] [COMMAND ARGS...]\n"
	"Samples a command, some processes or the whole system, and prints a report.\n"
	"\n",
	TARGET_HELP,
	DELAY_HELP,
	SAMPLING_HELP,
	LATENCY_HELP,
	VIEW_HELP,
	"Spikes:    --interval SECONDS   --above PERCENT (of a CPU)   --keep N (last)\n",
	FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof run -g -- make -j2           a command and its children, with stacks\n"
	"  prof run -p dnsmasq --duration 5  a running process\n"
	"  prof run -a -s comm               the whole system until Ctrl-C, by command\n",
	NULL,
};

static const char *flag_load(const char *text, void *field)
{
	return scan_scaled(&text, PERCENT, field) && (!*text || !strcmp(text, "%"))
		       ? NULL
		       : "a percentage of one CPU";
}

static const struct flag flags[] = {
	FLAG(0, "interval", VALUE, flag_seconds, struct capture_options, interval),
	FLAG(0, "above", VALUE, flag_load, struct capture_options, above),
	FLAG(0, "keep", VALUE, flag_positive, struct capture_options, keep),
	FLAG(0, "latency", NO_VALUE, flag_latency, struct capture_options, sampling),
	{ 0 },
};

static bool sample(struct live *live, const struct capture_request *request,
		   struct collector *collector, struct record_sink sink,
		   const struct capture_options *options, struct error *error)
{
	bool ok = capture_begin(live, request, collector, sink, options, error);

	if (ok)
		live_run(live);
	live_close(live);
	return ok;
}

struct watch {
	const struct capture_options *options;
	struct output *output;
	struct keeper *keeper; /* NULL without --keep */
	struct error *error;
	uint64_t shown;
	bool failed;
};

static bool show_if_busy(void *context, struct collector *collector)
{
	const struct profile *profile = &collector->profile;
	struct watch *watch = context;
	struct out *out = &watch->output->out;

	if (!attr_is_clock(&recording_event(collector->session.recording, 0)->attr) &&
	    watch->options->above)
		watch->failed =
			!fail(watch->error, "--above compares time on the CPU; leave -e out");
	if (watch->failed || !profile->events.count ||
	    (!profile_event(profile, 0)->samples && !collector->waits.by_tid &&
	     !collector->latency) ||
	    totals_busy(profile_event(profile, 0)) <
		    least_weight(profile->window_to - profile->window_from, watch->options->above))
		return !watch->failed;
	out_repeat(out, '\n', watch->shown++ && view_is_text(collector->view));
	watch->failed = !present(collector, watch->output, watch->error);
	if (watch->keeper && !watch->failed)
		watch->failed = !(keeper_add(watch->keeper) || fail_memory(watch->error));
	return !watch->failed && !out->error;
}

static bool tend_keeper(void *context)
{
	keeper_tend(((struct watch *)context)->keeper);
	return true;
}

static bool run_in_windows(struct live *live, const struct capture_request *request,
			   struct collector *collector, const struct capture_options *options,
			   struct output *output, struct keeper *keeper, struct error *error)
{
	struct watch watch = { options, output, keeper, error, 0, false };
	struct intervals intervals = { .live = live,
				       .collector = collector,
				       .length = options->interval,
				       .show = show_if_busy,
				       .tick = keeper ? tend_keeper : NULL,
				       .context = &watch };
	bool ok =
		capture_begin(live, request, collector, intervals_sink(&intervals), options, error);

	if (ok)
		live_run(live);
	if (keeper)
		keeper_stop_lending(keeper);
	live_close(live);
	if (!ok)
		return false;
	intervals_finish(&intervals);
	if (!watch.shown && !watch.failed) {
		if (options->above)
			warn("no window was busy enough to report; lower --above, or shorten --interval");
		else
			advise_of_no_samples(&collector->session, false, false);
	}
	return !watch.failed && (!intervals.failed || fail_memory(error));
}

static bool run_and_keep(struct live *live, const struct capture_request *request,
			 struct collector *collector, struct capture_options *options,
			 struct error *error)
{
	bool tells_of_wear = !options->above && !options->presentation.view.quiet;
	struct keeper keeper = { .path = options->presentation.path,
				 .most_windows = options->keep,
				 .most_bytes = options->budget / KEPT_PART,
				 .interval = tells_of_wear ? options->interval : 0,
				 .priority = (uint32_t)options->sampling.realtime };
	struct output output;

	options->budget -= keeper.most_bytes;
	output_open(&output, NULL, NULL, error);
	out_into(&output.out, &keeper.text);
	return keeper_open(&keeper, error) &&
	       keeper_close(
		       &keeper,
		       run_in_windows(live, request, collector, options, &output, &keeper, error),
		       error);
}

/*
 * Gives how many processes share the screen with a summary. A boot cannot be asked again, so if
 * those are not all, the whole list goes first, into the terminal's history.
 */
static uint32_t make_room_for_list(struct view *view, const struct timeline *timeline,
				   struct out *out)
{
	uint32_t shown = MIN(timeline->lives.count, view->terminal.rows / 5);

	if (shown < timeline->lives.count) {
		timeline_write(timeline, TIMELINE_LIMIT, out);
		out_char(out, '\n');
		out_flush(out);
	}
	view->terminal.rows -= MIN(shown + TIMELINE_TITLE_ROWS, view->terminal.rows);
	return shown;
}

/* The file is opened last, in the root that init has moved to. Failing that, the console serves. */
static bool run_at_boot(struct live *live, const struct capture_request *request,
			struct collector *collector, struct capture_options *options,
			struct error *error)
{
	struct view *view = &options->presentation.view;
	uint32_t shown = TIMELINE_LIMIT;
	struct timeline timeline = { 0 };
	struct output output;
	bool ok = sample(live, request, collector,
			 timeline_sink(&timeline, collector_sink(collector)), options, error);

	if (!ok)
		return false;
	if (!output_open(&output, options->presentation.path, NULL, error)) {
		command_failed(error);
		output_begin_stdout(&output);
	}
	timeline.has_cpu_times = attr_is_clock(&recording_event(&live->recording, 0)->attr);
	if (view->summary)
		shown = make_room_for_list(view, &timeline, &output.out);
	ok = present(collector, &output, error);
	if (view_is_text(view) && !view->separator) {
		timeline_write(&timeline, shown, &output.out);
	} else {
		struct out console;

		out_init(&console, STDERR_FILENO);
		timeline_write(&timeline, shown, &console);
		out_flush(&console);
	}
	timeline_free(&timeline);
	return output_close(&output, ok, error);
}

static int run(struct capture_options *options, const struct capture_request *request)
{
	struct live live = { .request = *request };
	struct collector collector = { 0 };
	struct output output;
	struct error error;
	bool ok = paths_check(&options->paths, &error);

	if (ok && options->target.boot) {
		ok = run_at_boot(&live, request, &collector, options, &error);
	} else if (ok && options->keep) {
		ok = run_and_keep(&live, request, &collector, options, &error);
	} else if (ok && (ok = output_open(&output, options->presentation.path, NULL, &error))) {
		if (options->interval)
			ok = run_in_windows(&live, request, &collector, options, &output, NULL,
					    &error);
		else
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
	struct capture_options options = { .presentation = presentation_default() };
	char **words = capture_parse(&command_run, argc, argv, flags, &options);
	struct capture_request request = capture_settle(&command_run, &options, words);
	struct view *view = &options.presentation.view;
	const char *path = options.presentation.path;

	if (options.above && !options.interval)
		usage_error(&command_run,
			    "--above picks among windows; give their length with --interval");
	if (options.keep && (!options.interval || !path || !strcmp(path, "-")))
		usage_error(&command_run,
			    "--keep holds the last windows in a file; give --interval and -o FILE");
	if (options.interval && (options.target.boot || !view_can_repeat(view)))
		usage_error(
			&command_run,
			"--interval gives one result after another, which this format or a boot cannot");
	view->summary &= !options.interval && options.sampling.call_graph;
	if (options.target.boot && view->brief)
		widen_for_boot(view);
	return run(&options, &request);
}

const struct command command_run = { "run", "sample and report in one pass", help, run_main };
