#include "cmd/common/profiling.h"

#include "cmd/common/resources.h"

char **capture_parse(const struct command *command, int argc, char **argv, const struct flag *own,
		     struct capture_options *options)
{
	const struct flag_group groups[] = {
		{ own, options },
		{ target_flags, &options->target },
		{ sampling_flags, &options->sampling },
		{ view_flags, &options->presentation },
		{ filter_flags, &options->presentation.view },
		{ path_flags, &options->paths },
		{ memory_flags, &options->budget },
		{ 0 },
	};

	return options_parse(command, argc, argv, groups, OPTIONS_FIRST);
}

struct capture_request capture_settle(const struct command *command,
				      struct capture_options *options, char **words)
{
	struct view *view = &options->presentation.view;
	struct capture_request request;

	target_settle(command, &options->target, words);
	presentation_settle(command, &options->presentation);
	if (view->time.kind)
		usage_error(command,
			    "--time is for a recorded file; here use -D, --duration or --interval");
	if (options->interval && (options->interval < NS_PER_SECOND / 10 || options->target.delay))
		usage_error(command, "an interval is 0.1 seconds or more, and does not go with -D");
	if (options->above && options->sampling.latency)
		usage_error(command, "--above does not go with --latency");
	/* The kernel's part of a stack shows its context. It was not asked for otherwise. */
	if (view_has(view, KEY_CONTEXT) && !options->sampling.call_graph &&
	    !options->sampling.off_cpu) {
		options->sampling.call_graph = CALL_GRAPH_KERNEL;
		view->children = NO;
		view->tree.shape = TREE_NONE;
	}
	options->sampling.is_watch = options->interval != 0;
	options->budget = memory_budget(options->budget);
	request = capture_describe(command, &options->target, &options->sampling, options->budget);
	request.shows_progress = !options->interval && !options->target.boot;
	request.divert_output = presentation_needs_stdout(&options->presentation);
	return request;
}

bool capture_begin(struct live *live, const struct capture_request *request,
		   struct collector *collector, struct record_sink sink,
		   const struct capture_options *options, struct error *error)
{
	return live_open(live, request, error) &&
	       (collector_init(collector, &live->recording, &options->presentation.view,
			       &options->paths, capture_budget_left(live, options->budget)) ||
		fail_memory(error)) &&
	       live_start(live, sink, error);
}
