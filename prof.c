/* The table of commands, and the choice among them. */
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cmd/common/near.h"
#include "cmd/common/options.h"
#include "cmd/common/output.h"
#include "cmd/common/start.h"

/* The Makefile lists the commands that it leaves out, and puts this in the place of each. */
#ifndef MISSING_COMMANDS
#define MISSING_COMMANDS ""
#endif
const struct command command_left_out = { 0 };

/* These measure the system that they run on, so a host cannot stand in for it. */
#define LIVE_COMMANDS "run,record,top,stacks,stat,check,probe"

/* The Makefile reads these lines: one command on each. */
/* clang-format off */
static const struct command *const commands[] = {
	&command_run,
	&command_record,
	&command_report,
	&command_script,
	&command_top,
	&command_stacks,
	&command_stat,
	&command_annotate,
	&command_diff,
	&command_addr2line,
	&command_decode,
	&command_remote,
	&command_check,
	&command_probe,
};
/* clang-format on */

static int print_help(int fd, int status)
{
	struct output output;
	struct out *out = output_begin_stdout(&output);

	out->fd = fd;
	out_string(out, "usage: prof COMMAND [OPTIONS]\n"
			"A small profiler for Linux. `prof COMMAND --help` says more.\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i] != &command_left_out)
			out_printf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	out_string(out, "\n"
			"  prof -- ./app                 where a program's time goes\n"
			"  prof run -a -g --duration 5   the whole system, with call stacks\n");
	return output_end(&output, status);
}

static _Noreturn void refuse(const char *name)
{
	usage_error(
		NULL, "there is no command '%s' in this build; use the full edition %s", name,
		word_index(LIVE_COMMANDS, name) >= 0
			? "here"
			: "on a host, which reads what `prof record` and `prof run --serial` write");
}

static const struct command *find_command(const char *name)
{
	struct near_names near = { .wanted = name };
	char hint[128];

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i] == &command_left_out)
			continue;
		if (!strcmp(commands[i]->name, name))
			return commands[i];
		near_offer(&near, commands[i]->name);
	}
	if (word_index(MISSING_COMMANDS, name) >= 0)
		refuse(name);
	near_describe(&near, "", hint, sizeof(hint));
	if (*hint)
		usage_error(NULL, "there is no command '%s' (%s)", name, hint);
	usage_error(NULL, "there is no command '%s'; to profile a program, use `prof -- %s`", name,
		    name);
}

static int dispatch(int argc, char **argv)
{
	const char *word = argc > 1 ? argv[1] : NULL;

	if (argc && ends_with(argv[0], "addr2line"))
		return find_command("addr2line")->main(argc, argv);
	if (!word)
		return print_help(STDERR_FILENO, STATUS_USAGE);
	if (word_index("--version,-V,version", word) >= 0)
		print_version();
	if (word_index("--help,-h,help", word) >= 0) {
		if (argc > 2)
			print_and_exit(find_command(argv[2])->help);
		return print_help(STDOUT_FILENO, STATUS_DONE);
	}
	if (word[0] == '-')
		return find_command("run")->main(argc, argv);
	return find_command(word)->main(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int strays = start_process(argv, commands, ARRAY_SIZE(commands));
	int status = dispatch(argc - strays, argv + strays);

	warn_of_shortages();
	return status;
}
