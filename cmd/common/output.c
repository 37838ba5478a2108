#include "cmd/common/output.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/common/command.h"

static bool cannot_write(const struct output *output, int cause, struct error *error)
{
	return fail(error, "cannot write %s: %s; choose another place",
		    output->path ? output->path : "the result", destination_explain(cause));
}

static bool is_input(const char *path, const struct input *input)
{
	struct stat in, out;

	return input && !fstat(input->fd, &in) && !stat(path, &out) && S_ISREG(in.st_mode) &&
	       in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

bool output_open(struct output *output, const char *path, const struct input *input,
		 struct error *error)
{
	*output = (struct output){ .path = path && strcmp(path, "-") != 0 ? path : NULL };
	out_init(&output->out, STDOUT_FILENO);
	path = output->path;
	if (!path)
		return true;
	if (is_input(path, input))
		return fail(error, "%s is the input; write the result to another file", path);
	if (destination_find(&output->destination, path) &&
	    (output->out.fd = destination_open(&output->destination, 0666)) >= 0)
		return true;
	cannot_write(output, errno, error);
	destination_close(&output->destination);
	return false;
}

struct out *output_begin(struct output *output)
{
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	/* This fails for a device or a pipe, which has nothing to empty. */
	if (output->path && !output->begun)
		(void)!ftruncate(output->out.fd, 0);
	output->begun = true;
	return &output->out;
}

struct out *output_begin_stdout(struct output *output)
{
	struct error none;

	output_open(output, NULL, NULL, &none);
	return output_begin(output);
}

bool output_close(struct output *output, bool ok, struct error *error)
{
	struct out *out = &output->out;

	out_flush(out);
	if (output->path) {
		struct destination *to = &output->destination;

		if (close(out->fd) && !out->error)
			out->error = errno;
		if (!to->exists && !output->begun)
			unlinkat(to->folder, to->name, 0);
		destination_close(to);
	}
	return ok &&
	       (!out->error || out->error == EPIPE || cannot_write(output, out->error, error));
}

int output_end(struct output *output, int status)
{
	struct error error;

	return output_close(output, true, &error) ? status : command_failed(&error);
}
