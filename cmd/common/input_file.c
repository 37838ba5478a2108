#include "cmd/common/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/common/resources.h"
#include "event/process/headroom.h"
#include "report/load.h"

const struct flag input_flags[] = {
	{ "input", flag_text, 0, 'i', VALUE },
	{ 0 },
};

const struct flag profile_input_flags[] = {
	FLAG('i', "input", VALUE, flag_text, struct input_file_choice, path),
	FLAG(0, "frame", VALUE, flag_positive, struct input_file_choice, frame),
	{ 0 },
};

const char *input_file_path(const struct command *command, const char *path, char **words)
{
	struct stat status;

	if (*words && (path || words[1]))
		usage_error(command, "%s reads one file, so '%s' is a word too many", command->name,
			    words[!path]);
	if (path || *words)
		return path ? path : *words;
	/* A script's stdin is often a pipe that has nothing to do with us. */
	if (access("perf.data", F_OK) && !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode))
		return "-";
	return "perf.data";
}

/* From INPUT, or if that is NULL from the pprof FILE. */
static bool load_and_show(const struct input_file_job *job, struct input *input, struct span file,
			  const char *name, struct output *output, struct error *error)
{
	struct collector collector;
	struct recording recording;
	bool ok;

	headroom_volunteer();
	recording_init(&recording);
	recording.shows_progress = true;
	ok = (collector_init(&collector, &recording, job->view, job->paths,
			     memory_budget(job->budget)) ||
	      fail_memory(error)) &&
	     (input ? load_input(&collector, input, job->frame, error)
		    : load_pprof(&collector, file, name, error)) &&
	     job->show(&collector, job->context, output, error);
	collector_free(&collector);
	recording_free(&recording);
	return ok;
}

bool input_file_show_pprof(const struct input_file_job *job, struct span file, const char *name,
			   struct output *output, struct error *error)
{
	return load_and_show(job, NULL, file, name, output, error);
}

bool input_file_show(const struct input_file_job *job, struct error *error)
{
	struct output output;
	struct input input;
	bool ok = input_open(&input, job->input, error) && paths_check(job->paths, error) &&
		  output_open(&output, job->output, &input, error) &&
		  output_close(&output,
			       load_and_show(job, &input, (struct span){ 0 }, NULL, &output, error),
			       error);

	input_close(&input);
	return ok;
}
