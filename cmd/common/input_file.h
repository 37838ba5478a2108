/* The input of the commands that read a capture. */
#ifndef CMD_COMMON_INPUT_FILE_H
#define CMD_COMMON_INPUT_FILE_H

#include "base/input.h"
#include "cmd/common/options.h"
#include "cmd/common/output.h"
#include "report/collect.h"

extern const struct flag input_flags[]; /* into a const char * */
extern const struct flag profile_input_flags[];

struct input_file_choice {
	const char *path;
	uint64_t frame; /* of a console log, from 1; 0 for the last */
};

/*
 * The file to read: PATH from -i, or the one of WORDS. Without either, perf.data; or stdin, if
 * there is no such file and stdin is a pipe.
 */
const char *input_file_path(const struct command *command, const char *path, char **words);

/* Reading a capture into a profile, and showing it. */
struct input_file_job {
	const char *input, *output; /* paths */
	uint64_t frame;
	const struct view *view;
	const struct search_paths *paths;
	uint64_t budget; /* as the user gave it */
	bool (*show)(struct collector *collector, void *context, struct output *output,
		     struct error *error);
	void *context;
};

bool input_file_show(const struct input_file_job *job, struct error *error);

/* The same for a pprof FILE in memory. The job's paths of input and output are not used. */
bool input_file_show_pprof(const struct input_file_job *job, struct span file, const char *name,
			   struct output *output, struct error *error);

#endif
