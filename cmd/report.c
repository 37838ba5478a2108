#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"

static const char *const help[] = {
	"usage: prof report [-i FILE] [OPTIONS]\n"
	"Reports from perf.data, a pprof file, or a console log that holds a serial\n"
	"frame (the last, or --frame N). -i - reads a pipe.\n"
	"\n",
	VIEW_HELP,
	"           -g is --tree, -t is --field-separator; --max-memory SIZE\n",
	FILTER_HELP,
	FILE_FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof report --no-children -g none -s dso\n"
	"  prof report -i board.data --symfs ~/sysroot --kallsyms System.map\n"
	"  prof report --format folded >stacks.txt\n",
	NULL,
};

struct report_options {
	struct input_file_choice source;
	struct presentation presentation;
	struct search_paths paths;
	uint64_t budget;
};

static int report_main(int argc, char **argv)
{
	struct report_options options = { .presentation = presentation_default() };
	const struct flag_group groups[] = {
		{ profile_input_flags, &options.source },
		{ view_flags, &options.presentation },
		{ filter_flags, &options.presentation.view },
		{ path_flags, &options.paths },
		{ memory_flags, &options.budget },
		{ 0 },
	};
	char **words = options_parse(&command_report, argc, argv, groups, ANY_ORDER);
	struct input_file_job job = { .input = input_file_path(&command_report, options.source.path,
							       words),
				      .frame = options.source.frame,
				      .output = options.presentation.path,
				      .view = &options.presentation.view,
				      .paths = &options.paths,
				      .budget = options.budget,
				      .show = present_job };
	struct error error;

	presentation_settle(&command_report, &options.presentation);
	return input_file_show(&job, &error) ? STATUS_DONE : command_failed(&error);
}

const struct command command_report = { "report", "report from a recorded file", help,
					report_main };
