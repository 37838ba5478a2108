#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "cmd/remote/send.h"
#include "event/process/signals.h"

#define DEFAULT_TIMEOUT (300 * NS_PER_SECOND)
#define SENT_PATH "/tmp/prof"

static const char *const help[] = {
	"usage: prof remote DEVICE [OPTIONS] -- ARGS\n"
	"Runs `prof ARGS` in the shell that is logged in on a serial port, and reports\n"
	"the profile here. Ctrl-C ends the capture and still gives the result.\n"
	"\n"
	"Board:     --baud N   --send BINARY (copy it there first)   --timeout SECONDS\n"
	"           --prof PATH (there; " SENT_PATH " with --send, else prof)\n",
	VIEW_HELP,
	"           -o FILE alone saves the profile as pprof\n",
	PATH_HELP,
	"\n"
	"  prof remote /dev/ttyUSB0 --send build/armv7/prof -- -a -g --duration 5\n"
	"  prof remote /dev/ttyUSB0 --symfs ~/sysroot -- run -p dnsmasq --duration 10\n",
	NULL,
};

struct remote {
	const char *binary, *board_path;
	uint64_t baud, timeout;
	struct presentation presentation;
	struct search_paths paths;
	struct shell shell;
	bool wants_frame;
};

static const struct flag flags[] = {
	FLAG('b', "baud", VALUE, flag_positive, struct remote, baud),
	FLAG(0, "send", VALUE, flag_text, struct remote, binary),
	FLAG(0, "prof", VALUE, flag_text, struct remote, board_path),
	FLAG(0, "timeout", VALUE, flag_seconds, struct remote, timeout),
	{ 0 },
};

/* Only `run`, `report` and `stacks` give a profile; the output of other commands is passed on as it
 * is. */
static void compose(struct remote *remote, char **words, char command[COMMAND_LIMIT])
{
	bool named = word_index("run,report,stacks", *words) >= 0;
	bool ok = shell_quote(command, remote->board_path);

	if (!strcmp(*words, "top"))
		usage_error(&command_remote, "top needs a terminal program");
	remote->wants_frame =
		named ||
		word_index(
			"check,stat,record,script,annotate,diff,probe,addr2line,--version,--help",
			*words) < 0;
	if (remote->wants_frame)
		ok = ok && shell_quote(command, named ? *words++ : "run") &&
		     shell_quote(command, "--serial");
	while (ok && *words)
		ok = shell_quote(command, *words++);
	if (!ok)
		usage_error(&command_remote, "the board's command is too long, or holds a control "
					     "character; put it in a script there");
}

static bool send_binary(struct remote *remote, struct span contents, struct error *error)
{
	return !remote->binary || send_file(&remote->shell, contents, remote->board_path, error);
}

/* The time runs anew with each line of the frame, so that a slow port needs no longer timeout. */
static bool follow_capture(struct remote *remote, struct error *error)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + remote->timeout;
	struct shell *shell = &remote->shell;
	bool interrupted = false;

	for (uint32_t seen = 0; shell->status == NO_STATUS && !shell->port.error;) {
		shell_listen(shell, NS_PER_SECOND / 4);
		if (signals_stop_request() && !interrupted) {
			shell_interrupt(shell);
			interrupted = true;
			end = MIN(end, clock_ns(CLOCK_MONOTONIC) + 3 * SHELL_PATIENCE);
		}
		if (shell->frames.lines.count != seen) {
			const struct serial_frame *frame = shell->frames.frames.items;

			seen = shell->frames.lines.count;
			end = MAX(end, clock_ns(CLOCK_MONOTONIC) + SHELL_PATIENCE);
			shell->progress.step = "receiving";
			progress_update(&shell->progress, seen, frame->data_lines);
		}
		if (clock_ns(CLOCK_MONOTONIC) > end) {
			shell_interrupt(shell);
			shell_wait(shell, SHELL_PATIENCE);
			return fail(error,
				    "%s: the board did not finish in time and was interrupted; "
				    "give it a --duration, or raise --timeout",
				    shell->port.name);
		}
	}
	return !shell->port.error || shell_silent(shell, error);
}

static bool deliver(struct remote *remote, struct output *output, bool as_it_came,
		    struct error *error)
{
	const struct shell *shell = &remote->shell;
	struct input_file_job job = { .view = &remote->presentation.view,
				      .paths = &remote->paths,
				      .show = present_job };
	struct bytes file = { 0 };
	bool ok;

	if (shell->status == 127 && !shell->frames.frames.count && !remote->binary)
		warn("if the board has no %s, copy it there with --send, or name it with --prof",
		     remote->board_path);
	if (!remote->wants_frame || (shell->status && !shell->frames.frames.count))
		return true;
	ok = serial_extract(&shell->frames, 0, shell->port.name, &file, error);
	if (ok && as_it_came)
		out_bytes(output_begin(output), file.array.items, file.array.count);
	else if (ok)
		ok = input_file_show_pprof(&job, bytes_span(&file), shell->port.name, output,
					   error);
	bytes_free(&file);
	return ok;
}

static bool converse(struct remote *remote, const char *device, const char *command,
		     struct error *error)
{
	struct span contents = remote->binary ? file_map_path(remote->binary) : (struct span){ 0 };
	struct shell *shell = &remote->shell;
	bool ok;

	shell->port.fd = -1;
	if (remote->binary && !contents.size)
		return fail(error, "%s: %s; --send takes the board's build of prof", remote->binary,
			    strerror(errno));
	signals_catch();
	ok = shell_open(shell, device, remote->baud, error) && send_binary(remote, contents, error);
	file_unmap(contents);
	shell->relay = true;
	ok = ok && shell_start(shell, command, error) && follow_capture(remote, error);
	shell_close(shell);
	signals_finish();
	return ok;
}

static int remote_main(int argc, char **argv)
{
	struct remote remote = { .presentation = presentation_default(),
				 .timeout = DEFAULT_TIMEOUT };
	const struct flag_group groups[] = {
		{ flags, &remote },
		{ view_flags, &remote.presentation },
		{ filter_flags, &remote.presentation.view },
		{ path_flags, &remote.paths },
		{ 0 },
	};
	char **words = options_parse(&command_remote, argc, argv, groups, ANY_ORDER);
	bool as_it_came = remote.presentation.path && !remote.presentation.format_name;
	char command[COMMAND_LIMIT] = "";
	struct output output;
	struct error error;
	bool ok;

	if (!words[0] || !words[1])
		usage_error(&command_remote,
			    "name the port, and after -- what to run on the board");
	if (!remote.board_path)
		remote.board_path = remote.binary ? SENT_PATH : "prof";
	compose(&remote, words + 1, command);
	presentation_settle(&command_remote, &remote.presentation);
	ok = paths_check(&remote.paths, &error) &&
	     output_open(&output, remote.presentation.path, NULL, &error) &&
	     output_close(&output,
			  converse(&remote, words[0], command, &error) &&
				  deliver(&remote, &output, as_it_came, &error),
			  &error);
	serial_reader_free(&remote.shell.frames);
	if (!ok)
		command_failed(&error);
	return ok ? remote.shell.status : STATUS_FAILED_WITH_COMMAND;
}

const struct command command_remote = { "remote", "capture on a board over a serial port", help,
					remote_main };
