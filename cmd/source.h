/* The input of the commands that read a capture. */
#ifndef CMD_SOURCE_H
#define CMD_SOURCE_H

#include "base/input.h"
#include "cmd/options.h"

extern const struct flag input_flags[]; /* into a const char * */

/*
 * The file to read: PATH from -i, or the one of WORDS. Without either, perf.data; or stdin, if
 * there is no such file and stdin is a pipe.
 */
const char *source_path(const struct command *command, const char *path, char **words);

#endif
