#include "report/format/annotate.h"

#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "report/advice.h"

static const char *const help[] = {
	"usage: prof annotate [-i FILE] [OPTIONS] FUNCTION\n"
	"Shows a function's source with each line's share of its samples.\n"
	"\n"
	"Source:    --source-dir DIR (where the tree is now)\n"
	"Filters:   --comms LIST   --dsos LIST   --pid LIST   --tid LIST   --cpu LIST\n",
	PATH_HELP,
	"\n"
	"  prof record -- ./app && prof annotate parse_packet\n",
	NULL,
};

struct annotate_options {
	struct input_file_choice source;
	const char *function, *source_dir;
	struct view view;
	struct search_paths paths;
	uint64_t budget;
};

static const struct flag flags[] = {
	FLAG(0, "source-dir", VALUE, flag_text, struct annotate_options, source_dir),
	FLAG('s', "symbol", VALUE, flag_text, struct annotate_options, function),
	{ "stdio", flag_ignored, 0, 0, NO_VALUE },
	{ 0 },
};

static bool annotate(struct collector *collector, void *context, struct output *output,
		     struct error *error)
{
	const struct annotate_options *options = context;
	bool ok;

	if (!collector_finish(collector))
		return fail_memory(error);
	ok = annotate_write(output_begin(output), &options->view, &collector->profile,
			    options->function, options->source_dir, error);
	if (out_flush(&output->out))
		advise(&collector->profile, &collector->session);
	return ok;
}

static int annotate_main(int argc, char **argv)
{
	struct annotate_options options = {
		.view = { .format = &format_text,
			  .keys.set = BIT(KEY_SYM) | BIT(KEY_SRCLINE),
			  .tree.shape = TREE_NONE,
			  .children = NO,
			  .inlines = true },
	};
	const struct flag_group groups[] = {
		{ profile_input_flags, &options.source }, { flags, &options },
		{ filter_flags, &options.view },	  { path_flags, &options.paths },
		{ memory_flags, &options.budget },	  { 0 },
	};
	char **words = options_parse(&command_annotate, argc, argv, groups, ANY_ORDER);
	struct input_file_job job = { .view = &options.view,
				      .paths = &options.paths,
				      .budget = options.budget,
				      .show = annotate,
				      .context = &options };
	struct error error;

	if (!options.function && *words)
		options.function = *words++;
	if (!options.function || !*options.function || *words)
		usage_error(&command_annotate, "name one function, and the file with -i FILE");
	require_lines(&command_annotate, "annotate");
	job.input = input_file_path(&command_annotate, options.source.path, words);
	job.frame = options.source.frame;
	return folder_check(options.source_dir, "--source-dir", &error) &&
			       input_file_show(&job, &error)
		       ? STATUS_DONE
		       : command_failed(&error);
}

const struct command command_annotate = { "annotate", "a function's samples, line by line", help,
					  annotate_main };
