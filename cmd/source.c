#include "cmd/source.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/resources.h"
#include "event/data_reader.h"

const struct flag input_flags[] = {
	{ "input", flag_text, 0, 'i', VALUE },
	{ 0 },
};

const char *source_path(const struct command *command, const char *path, char **words)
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

static bool read_and_show(const struct source_job *job, struct input *input, struct error *error)
{
	struct collector collector;
	struct recording recording;
	struct output output;
	bool ok;

	if (!output_open(&output, job->output, input, error))
		return false;
	recording_init(&recording);
	ok = (collector_init(&collector, &recording, job->view, job->paths,
			     memory_budget(job->budget)) ||
	      fail_memory(error)) &&
	     data_read(input, &recording, collector_sink(&collector), error) &&
	     job->show(&collector, job->context, &output, error);
	collector_free(&collector);
	recording_free(&recording);
	return output_close(&output, ok, error);
}

bool source_show(const struct source_job *job, struct error *error)
{
	struct input input;
	bool ok = input_open(&input, job->input, error) && paths_check(job->paths, error) &&
		  read_and_show(job, &input, error);

	input_close(&input);
	return ok;
}
