#include "report/script.h"

#include <unistd.h>

#include "base/text.h"
#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "event/file/data_reader.h"
#include "event/process/headroom.h"
#include "report/advice.h"

static const struct word field_words[] = {
	{ "comm", FIELD_COMM },	  { "pid", FIELD_PID },
	{ "tid", FIELD_TID },	  { "cpu", FIELD_CPU },
	{ "time", FIELD_TIME },	  { "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT }, { "ip", FIELD_IP },
	{ "sym", FIELD_SYM },	  { "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },	  { "srcline", FIELD_SRCLINE },
	{ "trace", FIELD_TRACE }, { 0 },
};

static const char *const help[] = {
	"usage: prof script [-i FILE] [OPTIONS]\n"
	"Prints each sample of a perf.data file, as `perf script` does.\n"
	"\n"
	"Fields:    -F comm,pid,tid,cpu,time,period,event,ip,sym,symoff,dso,srcline,trace\n"
	"           -F +pid adds to the usual ones, -F -period takes away\n"
	"           -G no stacks   --inline   --ns   -o FILE   --max-memory SIZE\n",
	FILTER_HELP,
	FILE_FILTER_HELP,
	PATH_HELP,
	"\n"
	"  prof script -F comm,ip,sym\n"
	"  prof record -g -o - -- ./app | prof script -i -\n",
	NULL,
};

struct script_command {
	const char *input, *output;
	struct script_options script;
	struct view view;
	struct search_paths paths;
	uint64_t budget;
	struct choices choices;
};

static const char *list_fields(struct choices *choices)
{
	for (size_t i = 0; field_words[i].name; i++)
		choices_add(choices, i ? "," : "a list of ", field_words[i].name);
	return choices->text;
}

static const char *flag_fields(const char *text, void *field)
{
	struct script_command *options = CONTAINER_OF(field, struct script_command, script.fields);
	uint32_t *fields = field, added = 0;
	char word[32];

	if (*text != '+' && *text != '-')
		*fields = 0;
	while (list_next(&text, word, sizeof(word))) {
		const struct word *found =
			word_find(field_words, word + (*word == '+' || *word == '-'));

		if (!found)
			return list_fields(&options->choices);
		*fields = *word == '-' ? *fields & ~found->value : *fields | found->value;
		added |= *word == '-' ? 0 : found->value;
	}
	if (added & (FIELD_SYM | FIELD_DSO | FIELD_SRCLINE) && !(*fields & FIELD_IP))
		return "ip wherever it has sym, dso or srcline";
	return *fields ? NULL : "at least one field";
}

static const struct flag script_flags[] = {
	FLAG('F', "fields", VALUE, flag_fields, struct script_command, script.fields),
	FLAG('G', "hide-call-graph", NO_VALUE, flag_true, struct script_command,
	     script.hide_stacks),
	FLAG(0, "inline", NO_VALUE, flag_true, struct script_command, view.inlines),
	FLAG(0, "no-inline", NO_VALUE, flag_false, struct script_command, view.inlines),
	FLAG(0, "full-source-path", NO_VALUE, flag_true, struct script_command, view.full_paths),
	FLAG(0, "ns", NO_VALUE, flag_true, struct script_command, script.nanoseconds),
	FLAG('o', "output", VALUE, flag_text, struct script_command, output),
	{ 0 },
};

static void warn_of_gaps(const struct script *script)
{
	const struct session *session = &script->session;

	if (!script->printed)
		advise_of_no_samples(session, script->sampled, script->view->time.kind);
	if (session_lost(session))
		warn("%llu samples were lost while recording",
		     (unsigned long long)session_lost(session));
	advise_of_problems(&session->dsos, script->admitted);
	advise_of_cuts(session, script->admitted);
	advise_of_small_copy(session->cut_by_copy, script->admitted);
}

static bool print_samples(const struct script_command *options, struct input *input,
			  struct error *error)
{
	struct recording recording;
	struct output output;
	struct script script;
	bool ok;

	if (!output_open(&output, options->output, input, error))
		return false;
	if (data_recognize(input))
		output_begin(&output);
	headroom_volunteer();
	recording_init(&recording);
	recording.shows_progress = !isatty(output.out.fd);
	ok = (script_init(&script, &recording, &options->script, &options->view, &options->paths,
			  memory_budget(options->budget), &output.out) ||
	      fail_memory(error)) &&
	     window_measure(&script.window, &options->view.time, input, error) &&
	     data_read(input, &recording, script_sink(&script), error) &&
	     (script_flush(&script) || fail_memory(error));
	if (ok && out_flush(&output.out))
		warn_of_gaps(&script);
	script_free(&script);
	recording_free(&recording);
	return output_close(&output, ok, error);
}

static int script_main(int argc, char **argv)
{
	struct script_command options = { .script.fields = DEFAULT_FIELDS,
					  .view.format = &format_text };
	const struct flag_group groups[] = {
		{ input_flags, &options.input },   { script_flags, &options },
		{ filter_flags, &options.view },   { path_flags, &options.paths },
		{ memory_flags, &options.budget }, { 0 },
	};
	char **words = options_parse(&command_script, argc, argv, groups, ANY_ORDER);
	struct error error;
	struct input input;
	bool ok;

	if (options.script.fields & FIELD_SRCLINE)
		require_lines(&command_script, "-F srcline");
	if (options.view.inlines)
		require_lines(&command_script, "--inline");
	ok = input_open(&input, input_file_path(&command_script, options.input, words), &error) &&
	     paths_check(&options.paths, &error) && print_samples(&options, &input, &error);
	input_close(&input);
	return ok ? STATUS_DONE : command_failed(&error);
}

const struct command command_script = { "script", "print each sample of a recorded file", help,
					script_main };
