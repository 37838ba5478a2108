#include <unistd.h>

#include "cmd/common/intervals.h"
#include "cmd/common/profiling.h"
#include "cmd/common/resources.h"
#include "cmd/top/screen.h"
#include "report/advice.h"
#include "report/format/text/text.h"

static const char *const help[] = {
	"usage: prof top [OPTIONS] [[--] COMMAND ARGS...]\n"
	"Shows the hottest functions as they change, of all CPUs unless told otherwise.\n"
	"q quits. If stdout is no terminal, a table is printed for each interval.\n"
	"\n",
	TARGET_HELP,
	"\n",
	SAMPLING_HELP,
	"View:      -d SECONDS (2)   -s KEYS   -n   --inline   --percent-limit N\n",
	FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof top -s comm,context\n"
	"  prof top -p dnsmasq -d 5\n",
	NULL,
};

enum {
	HEADER_LINES = 3,
	LOGGED_ROWS = 20
};

struct top {
	struct capture_options options;
	struct live live;
	struct collector collector;
	struct screen screen;
	struct output output;
	bool on_screen, out_of_memory;
};

static const struct flag flags[] = {
	FLAG('d', "interval", VALUE, flag_seconds, struct capture_options, interval),
	{ 0 },
};

static void write_summary(struct out *out, const struct profile *profile, bool on_screen)
{
	const struct totals *totals = profile_event(profile, view_main_event(profile));

	out_printf(out, "# %llu samples in %.1f s, %llu lost; ",
		   (unsigned long long)totals->samples,
		   (double)(profile->window_to - profile->window_from) / NS_PER_SECOND,
		   (unsigned long long)profile->lost);
	text_write_split(out, totals);
	out_string(out, on_screen ? "; q quits\n" : "\n");
}

static bool show(void *context, struct collector *collector)
{
	struct top *top = context;
	struct view view = *collector->view;
	struct screen *screen = &top->screen;
	struct out *out = &top->output.out;

	if (top->on_screen)
		out_into(out, &screen->text);
	view.terminal.columns = view.terminal.columns ? screen->columns : 0;
	view.row_limit =
		top->on_screen ? MAX(screen->rows, HEADER_LINES + 1) - HEADER_LINES : LOGGED_ROWS;
	top->out_of_memory = !collector_finish(collector);
	if (top->out_of_memory)
		return false;
	view_add_activity(&view, &collector->profile);
	write_summary(out, &collector->profile, top->on_screen);
	top->out_of_memory = !text_write_top(out, &view, &collector->profile);
	out_repeat(out, '\n', !top->on_screen);
	out_flush(out);
	if (top->on_screen)
		screen_update(screen);
	return !out->error && !top->out_of_memory;
}

static bool tick(void *context)
{
	struct top *top = context;

	return !top->on_screen || screen_poll(&top->screen);
}

static bool watch(struct top *top, const struct capture_request *request, struct error *error)
{
	struct intervals intervals = { .live = &top->live,
				       .collector = &top->collector,
				       .length = top->options.interval,
				       .show = show,
				       .tick = tick,
				       .context = top };
	bool ok = capture_begin(&top->live, request, &top->collector, intervals_sink(&intervals),
				&top->options, error);

	output_begin_stdout(&top->output);
	if (ok && (top->on_screen = isatty(STDOUT_FILENO))) {
		screen_open(&top->screen);
		bytes_add(&top->screen.text, "# sampling...\n", 14);
		screen_update(&top->screen);
	}
	if (ok) {
		live_run(&top->live);
		intervals_finish(&intervals);
	}
	if (top->on_screen)
		screen_close(&top->screen);
	live_close(&top->live);
	if (ok)
		advise_of_problems(&top->collector.session.dsos, 0);
	ok = ok && (!(intervals.failed || top->out_of_memory) || fail_memory(error));
	return output_close(&top->output, ok, error);
}

static int top_main(int argc, char **argv)
{
	struct top top = { .options = { .presentation = presentation_default(),
					.interval = 2 * NS_PER_SECOND } };
	struct capture_options *options = &top.options;
	struct view *view = &options->presentation.view;
	char **words = capture_parse(&command_top, argc, argv, flags, options);
	const struct target *target = &options->target;
	struct capture_request request;
	struct error error;
	bool ok;

	options->target.all |= !*words && !target->pids && !target->tids && !target->cpus;
	if (options->presentation.format_name || view->serial || view->tree.shape ||
	    options->presentation.path)
		usage_error(&command_top,
			    "top shows only a table; for more, use `prof run --interval`");
	if (view->percent_limit > 100 * PERCENT)
		view->percent_limit = PERCENT / 4;
	/* With both a context and a second share, 80 columns leave no room for the symbol. */
	if (options->sampling.off_cpu && view->children == UNSAID)
		view->children = NO;
	view->tree.shape = TREE_NONE;
	request = capture_settle(&command_top, options, words);
	top.live.request = request;
	ok = paths_check(&options->paths, &error) && watch(&top, &request, &error);
	collector_free(&top.collector);
	recording_free(&top.live.recording);
	return capture_status(target, &top.live.workload, ok ? NULL : &error);
}

const struct command command_top = { "top", "the hottest functions, live", help, top_main };
