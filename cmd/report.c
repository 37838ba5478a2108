#include "cmd/present.h"
#include "cmd/resources.h"
#include "cmd/source.h"
#include "event/data_reader.h"

static const char help[] =
	"usage: prof report [-i FILE] [OPTIONS]\n"
	"Reports from a perf.data file of prof's or perf's; -i - reads a pipe.\n"
	"\n" VIEW_HELP "           -g is --tree, -t is --field-separator; --max-memory SIZE\n"
	"Filters:   --comms LIST   --dsos LIST   --symbols LIST\n"
	"           --pid LIST   --tid LIST   --cpu LIST\n" PATH_HELP "\n"
	"  prof report --no-children -g none -s dso\n"
	"  prof report -i board.data --symfs ~/sysroot --kallsyms System.map\n"
	"  prof report --format folded >stacks.txt\n";

struct report_options {
	const char *path;
	struct presentation presentation;
	struct search_paths paths;
	uint64_t budget;
};

static bool report(const struct report_options *options, struct input *input, struct error *error)
{
	struct collector collector;
	struct recording recording;
	struct output output;
	bool ok;

	if (!output_open(&output, options->presentation.path, input, error))
		return false;
	recording_init(&recording);
	ok = (collector_init(&collector, &recording, &options->presentation.view, &options->paths,
			     memory_budget(options->budget)) ||
	      fail_memory(error)) &&
	     data_read(input, &recording, collector_sink(&collector), error) &&
	     present(&collector, &output, error);
	collector_free(&collector);
	recording_free(&recording);
	return output_close(&output, ok, error);
}

static int report_main(int argc, char **argv)
{
	struct report_options options = { .presentation = presentation_default() };
	const struct flag_group groups[] = {
		{ input_flags, &options.path },
		{ view_flags, &options.presentation },
		{ filter_flags, &options.presentation.view },
		{ path_flags, &options.paths },
		{ memory_flags, &options.budget },
		{ 0 },
	};
	char **words = options_parse(&command_report, argc, argv, groups, ANY_ORDER);
	const char *path = source_path(&command_report, options.path, words);
	struct error error;
	struct input input;
	bool ok;

	presentation_settle(&command_report, &options.presentation);
	ok = input_open(&input, path, &error) && paths_check(&options.paths, &error) &&
	     report(&options, &input, &error);
	input_close(&input);
	return ok ? STATUS_DONE : command_failed(&error);
}

const struct command command_report = { "report", "report from a recorded file", help,
					report_main };
