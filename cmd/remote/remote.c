#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "cmd/common/input_file.h"
#include "cmd/common/present.h"
#include "cmd/common/resources.h"
#include "cmd/remote/board_command.h"
#include "cmd/remote/send.h"
#include "event/process/signals.h"

#define DEFAULT_TIMEOUT (300 * NS_PER_SECOND)
#define SIGN_PATIENCE NS_PER_SECOND /* in which the command can show that it is alive */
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
	char dotted_path[COMMAND_LIMIT]; /* "./NAME", which `board_path` may point to */
	uint64_t baud, timeout;
	struct presentation presentation;
	struct search_paths paths;
	struct board_command command;
	struct shell shell;
	bool as_it_came; /* the profile is saved, not shown */
	bool cut_short; /* the capture did not end as it should, but a frame may have come */
	struct error cause; /* of that */
};

static const struct flag flags[] = {
	FLAG('b', "baud", VALUE, flag_positive, struct remote, baud),
	FLAG(0, "send", VALUE, flag_text, struct remote, binary),
	FLAG(0, "prof", VALUE, flag_text, struct remote, board_path),
	FLAG(0, "timeout", VALUE, flag_seconds, struct remote, timeout),
	{ 0 },
};

static bool send_binary(struct remote *remote, struct span contents, struct error *error)
{
	return !remote->binary || send_file(&remote->shell, contents, remote->board_path, error);
}

static bool has_left(const struct shell *shell)
{
	const struct lookout *lookout = &shell->heard.lookout;

	return shell->port.error ||
	       (lookout->sign && clock_ns(CLOCK_MONOTONIC) - lookout->since > SIGN_PATIENCE);
}

/* The time runs anew with each line of the frame, so that a slow port needs no longer timeout. */
static bool follow_capture(struct remote *remote, struct progress *progress, struct error *error)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + remote->timeout;
	struct shell *shell = &remote->shell;
	const struct serial_reader *frames = &shell->heard.frames;
	bool interrupted = false, late = false;

	for (uint32_t seen = 0; shell->heard.status == NO_STATUS;) {
		if (has_left(shell))
			return shell_explain(shell, error);
		shell_listen(shell, NS_PER_SECOND / 8);
		if (signals_stop_request() && !interrupted && shell_interrupt(shell)) {
			interrupted = true;
			end = MIN(end, clock_ns(CLOCK_MONOTONIC) + 3 * SHELL_PATIENCE);
		}
		if (frames->lines.count != seen) {
			const struct serial_frame *frame = frames->frames.items;

			seen = frames->lines.count;
			end = MAX(end, clock_ns(CLOCK_MONOTONIC) + SHELL_PATIENCE);
			progress->step = "receiving";
			progress_update(progress, seen, frame->data_lines);
		}
		if (clock_ns(CLOCK_MONOTONIC) <= end || shell->heard.lookout.sign)
			continue;
		if (late)
			return shell_explain(shell, error);
		shell_interrupt(shell);
		late = true;
		end = clock_ns(CLOCK_MONOTONIC) + SHELL_PATIENCE;
	}
	return !late || fail(error,
			     "%s: the board did not finish in time and was interrupted; give it a "
			     "--duration, or raise --timeout",
			     shell->port.name);
}

/* The last frame; of a capture that was cut short, the last that is whole. */
static bool extract(struct remote *remote, struct bytes *file, struct error *error)
{
	const struct serial_reader *frames = &remote->shell.heard.frames;
	const char *name = remote->shell.port.name;
	struct error ignored;

	if (serial_extract(frames, 0, name, file, error))
		return true;
	for (uint32_t number = frames->frames.count; remote->cut_short && number-- > 1;)
		if (serial_extract(frames, number, name, file, &ignored))
			return true;
	return false;
}

static bool deliver(struct remote *remote, struct output *output, struct error *error)
{
	const struct transcript *heard = &remote->shell.heard;
	struct input_file_job job = { .view = &remote->presentation.view,
				      .paths = &remote->paths,
				      .show = present_job };
	struct bytes file = { 0 };
	bool ok;

	if (remote->cut_short && !(remote->command.gives_frame && heard->frames.frames.count)) {
		remote->cut_short = false;
		*error = remote->cause;
		return false;
	}
	if (heard->status == 127 && !heard->frames.frames.count && !remote->binary)
		warn("if the board has no %s, copy it there with --send, or name it with --prof",
		     remote->board_path);
	if (!remote->command.gives_frame || (heard->status && !heard->frames.frames.count))
		return true;
	ok = extract(remote, &file, error);
	output->told_of_sampling = true;
	if (ok && remote->as_it_came)
		out_bytes(output_begin(output), file.array.items, file.array.count);
	else if (ok)
		ok = input_file_show_pprof(&job, bytes_span(&file), remote->shell.port.name, output,
					   error);
	bytes_free(&file);
	return ok;
}

static bool capture(struct remote *remote, struct error *error)
{
	const struct search_paths *paths = &remote->paths;
	struct shell *shell = &remote->shell;
	struct progress progress = { 0 };

	shell->heard.is_capture = true;
	shell->heard.is_talkative = remote->command.is_talkative;
	shell->heard.host_advises = remote->command.gives_frame &&
				    (!remote->as_it_came || paths->symfs || paths->debug_dir_count);
	if (shell->stage)
		shell->stage = "before the capture";
	if (!shell_start(shell, remote->command.text, error))
		return false;
	shell->stage = "during the capture";
	remote->cut_short = !follow_capture(remote, &progress, &remote->cause);
	progress_end(&progress);
	serial_feed(&shell->heard.frames, (struct span){ (const uint8_t *)"\n", 1 });
	return true;
}

static bool converse(struct remote *remote, const char *device, struct error *error)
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
	ok = ok && capture(remote, error);
	shell_close(shell);
	signals_finish();
	return ok;
}

/* WORDS are the board's. */
static void settle(struct remote *remote, char **words)
{
	struct view *view = &remote->presentation.view;

	remote->as_it_came = remote->presentation.path && !remote->presentation.format_name;
	if (!remote->board_path)
		remote->board_path = remote->binary ? SENT_PATH : "prof";
	/* The copy goes to the shell's own folder, but a bare name would be sought in its PATH. */
	if (remote->binary && !strchr(remote->board_path, '/')) {
		text_format(remote->dotted_path, COMMAND_LIMIT, "./%s", remote->board_path);
		remote->board_path = remote->dotted_path;
	}
	if (!strcmp(*words, "top"))
		usage_error(&command_remote, "top needs a terminal program");
	presentation_settle(&command_remote, &remote->presentation);
	if (!board_command_compose(&remote->command, remote->board_path, words, view))
		usage_error(&command_remote, "the board's command is too long, or holds a control "
					     "character; put it in a script there");
	/* As in `run`: the kernel's part of each stack comes along only to show its context. */
	if (view_has(view, KEY_CONTEXT) && remote->command.lacks_stacks) {
		view->children = NO;
		view->tree.shape = TREE_NONE;
	}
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
	struct output output;
	struct error error;
	bool ok;

	if (!words[0] || !words[1])
		usage_error(&command_remote,
			    "name the port, and after -- what to run on the board");
	settle(&remote, words + 1);
	ok = paths_check(&remote.paths, &error) &&
	     output_open(&output, remote.presentation.path, NULL, &error) &&
	     output_close(&output,
			  converse(&remote, words[0], &error) && deliver(&remote, &output, &error),
			  &error);
	serial_reader_free(&remote.shell.heard.frames);
	if (remote.cut_short)
		command_failed(&remote.cause);
	if (!ok)
		command_failed(&error);
	return ok && !remote.cut_short ? remote.shell.heard.status : STATUS_FAILED_WITH_COMMAND;
}

const struct command command_remote = { "remote", "capture on a board over a serial port", help,
					remote_main };
