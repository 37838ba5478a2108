#include "cmd/source.h"

#include <sys/stat.h>
#include <unistd.h>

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
