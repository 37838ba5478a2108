/* Where a result goes: stdout, or a file whose old contents last until there is a result. */
#ifndef CMD_COMMON_OUTPUT_H
#define CMD_COMMON_OUTPUT_H

#include "base/destination.h"
#include "base/error.h"
#include "base/input.h"
#include "base/out.h"

struct output {
	const char *path; /* NULL for stdout */
	struct destination destination; /* of `path` */
	bool begun;
	bool advised; /* the user has been told what would improve it */
	bool told_of_small_copy; /* which any window may be the first to show */
	bool told_of_sampling; /* by the board, which knows why samples were lost or none came */
	struct out out;
};

/* PATH may be NULL or "-". Refuses the file that INPUT, which may be NULL, reads. */
bool output_open(struct output *output, const char *path, const struct input *input,
		 struct error *error);

/* Empties the file, and gives what to write to. */
struct out *output_begin(struct output *output);

/* Both of those for stdout, which cannot fail. */
struct out *output_begin_stdout(struct output *output);

/* Gives OK, unless writing has failed. That the reader of a pipe has gone is no failure. */
bool output_close(struct output *output, bool ok, struct error *error);

/* Closes it and gives the exit status: STATUS, or STATUS_FAILED and a message. */
int output_end(struct output *output, int status);

#endif
