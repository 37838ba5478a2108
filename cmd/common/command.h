/* What every command has, and how it ends. */
#ifndef CMD_COMMON_COMMAND_H
#define CMD_COMMON_COMMAND_H

#include "base/error.h"

enum status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_REGRESSION,
	STATUS_FAILED_WITH_COMMAND = 125
};

struct command {
	const char *name;
	const char *summary;
	const char *const *help; /* in parts, up to a NULL, so that commands can share some */
	/* ARGV starts with the command's name. Returns the exit status. */
	int (*main)(int argc, char **argv);
};

extern const struct command command_run;
extern const struct command command_record;
extern const struct command command_report;
extern const struct command command_script;
extern const struct command command_top;
extern const struct command command_stacks;
extern const struct command command_stat;
extern const struct command command_annotate;
extern const struct command command_diff;
extern const struct command command_addr2line;
extern const struct command command_decode;
extern const struct command command_probe;
extern const struct command command_remote;
extern const struct command command_check;

/* Prints the error and gives STATUS_FAILED. */
static inline int command_failed(const struct error *error)
{
	error_print(error);
	return STATUS_FAILED;
}

#endif
