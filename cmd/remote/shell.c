#include "cmd/remote/shell.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

#define ECHO_PATIENCE (500 * NS_PER_MS)
#define QUIET (30 * NS_PER_MS)
#define COUNTDOWN_STEP (1200 * NS_PER_MS) /* a boot loader prints a digit each second */
#define LOGIN_DELAY (4 * NS_PER_SECOND) /* login is silent for 3 s after a wrong password */
#define KILL_LINE "\025"

/* Around a command that may print anything: see cmd/remote/lookout.h. */
#define MARK_LINES "set -- $(stty -g);[ $1 ]&&stty -onlcr;"
#define UNMARK_AND_ANNOUNCE "set -- $? $1;[ $2 ]&&stty $2;a $1"

enum {
	COMMAND_WINDOW = 64,
	TYPING_TRIES = 6,
	WRAPPING = 192 /* what is typed around a command */
};

static bool is_gone(const struct shell *shell)
{
	return shell->port.error || shell->heard.lookout.sign;
}

bool shell_listen(struct shell *shell, uint64_t timeout)
{
	struct span bytes = port_read(&shell->port, timeout);

	transcript_feed(&shell->heard, bytes);
	return bytes.size;
}

static bool press(struct shell *shell, const char *keys)
{
	shell_listen(shell, 0);
	return !is_gone(shell) && port_write(&shell->port, keys, strlen(keys));
}

/*
 * Other text than the echo stops the typing, as it may be the first words of a boot loader that we
 * do not know. It goes on once the echo does, or if all has come back and the line is quiet.
 */
bool shell_type(struct shell *shell, const struct typing *typing)
{
	struct echo *echo = &shell->heard.echo;
	const char *end = typing->text + typing->size, *furthest = typing->text;
	uint64_t last_echo = clock_ns(CLOCK_MONOTONIC);
	bool whole = false;

	shell_listen(shell, 0);
	*echo = shell->heard.echo_at_bracket = (struct echo){ typing->text, typing->text, 0 };
	while (!whole && !is_gone(shell)) {
		size_t ahead = MIN(typing->window, (size_t)(echo->typed_end - echo->awaited));
		size_t room = MIN(typing->window - ahead, (size_t)(end - echo->typed_end));

		if (room && !echo->doubt)
			echo->typed_end += port_write(&shell->port, echo->typed_end, room);
		if (!shell_listen(shell, QUIET) && echo->awaited == echo->typed_end)
			echo->doubt = 0;
		whole = echo->awaited == end;
		if (echo->awaited > furthest) {
			furthest = echo->awaited;
			last_echo = clock_ns(CLOCK_MONOTONIC);
		} else if (clock_ns(CLOCK_MONOTONIC) - last_echo >
			   (shell->heard.is_full ? SHELL_PATIENCE : typing->patience)) {
			break;
		}
		if (typing->go_on &&
		    !typing->go_on(typing->context, (size_t)(furthest - typing->text)))
			break;
	}
	if (is_gone(shell))
		port_drop_output(&shell->port);
	*echo = shell->heard.echo_at_bracket = (struct echo){ 0 };
	return whole;
}

static void settle(struct shell *shell, uint64_t time)
{
	for (uint64_t end = clock_ns(CLOCK_MONOTONIC) + time;
	     clock_ns(CLOCK_MONOTONIC) < end && !shell->port.error;)
		shell_listen(shell, time / 4);
}

bool shell_interrupt(struct shell *shell)
{
	return press(shell, "\003");
}

bool shell_explain(const struct shell *shell, struct error *error)
{
	static const struct {
		const char *state, *event;
	} texts[] = {
		[SIGN_PANIC] = { "the board's kernel has panicked", "the board's kernel panicked" },
		[SIGN_SHUTDOWN] = { "the board is going down", "the board went down or rebooted" },
		[SIGN_LOADER] = { "the board is in its boot loader",
				  "the board rebooted into its boot loader" },
		[SIGN_BOOT] = { "the board is booting", "the board rebooted" },
		[SIGN_LOGIN] = { "the board asks for a login",
				 "the board rebooted or logged out, and asks for a login" },
		[SIGN_SHELL] = { "",
				 "the board rebooted, or the command was killed: a prompt came" },
	};
	const struct lookout *lookout = &shell->heard.lookout;
	const char *name = shell->port.name, *stage = shell->stage;

	if (lookout->sign)
		return fail(error, "%s: %s%s%s (\"%s\"); %s", name, stage ? stage : "",
			    stage ? ", " : "",
			    stage ? texts[lookout->sign].event : texts[lookout->sign].state,
			    lookout->quote,
			    lookout->sign == SIGN_SHELL ? "try again"
			    : lookout->sign == SIGN_LOGIN
				    ? "log in there with a terminal program first"
				    : "once Linux is up, log in there with a terminal program");
	if (shell->port.error)
		return fail(error, "%s: %s; check the cable", name, strerror(shell->port.error));
	if (stage)
		return fail(error,
			    "%s: %s, the shell stopped answering; check the board and the cable",
			    name, stage);
	return fail(error,
		    "%s: no shell answers; log in there, leave it at a prompt, and check --baud",
		    name);
}

static bool wait_for(struct shell *shell, uint64_t timeout, bool status)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + timeout;

	while (!(status ? shell->heard.status != NO_STATUS : shell->heard.started)) {
		if (clock_ns(CLOCK_MONOTONIC) >= end || is_gone(shell))
			return false;
		shell_listen(shell, ECHO_PATIENCE);
	}
	return true;
}

bool shell_wait(struct shell *shell, uint64_t timeout)
{
	return wait_for(shell, timeout, true);
}

/* Only once all of it has been echoed, since a lost character could make it mean something else. */
static bool enter(struct shell *shell, const char *text)
{
	for (uint32_t tries = 0; tries < TYPING_TRIES && !is_gone(shell); tries++) {
		struct typing typing = { .text = text,
					 .size = strlen(text),
					 .window = MAX(COMMAND_WINDOW >> 2 * tries, 1),
					 .patience = ECHO_PATIENCE / 2 * (2 + tries) };

		if (shell_type(shell, &typing)) {
			press(shell, "\n");
			if (wait_for(shell, SHELL_PATIENCE / 4, false))
				return true;
			press(shell, "\n");
			return wait_for(shell, SHELL_PATIENCE, false);
		}
		press(shell, KILL_LINE KILL_LINE);
		settle(shell, ECHO_PATIENCE / 4);
	}
	return false;
}

/*
 * What is typed before the prompt is echoed twice, by the terminal and by the line editor. The
 * second echo could pass for that of a character that was lost.
 */
static void await_prompt(struct shell *shell)
{
	const struct lookout *lookout = &shell->heard.lookout;
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + 4 * ECHO_PATIENCE;

	while (clock_ns(CLOCK_MONOTONIC) < end && !is_gone(shell))
		if (!shell_listen(shell, QUIET) && lookout->length &&
		    (lookout_at_shell(lookout) || *lookout->line != '@'))
			return;
}

/* A message without a timestamp may break an announcement, so each is made three times. */
bool shell_start(struct shell *shell, const char *command, struct error *error)
{
	struct transcript *heard = &shell->heard;
	char text[COMMAND_LIMIT + WRAPPING];
	bool started;

	if (heard->started)
		await_prompt(shell);
	transcript_begin(heard);
	text_format(text, sizeof(text),
		    " (trap : INT TERM;a(){ for i in 1 2 3;do echo @%x:$1:;done;};%sa %d;%s;%s)",
		    heard->serial, heard->is_talkative ? MARK_LINES : "", STARTED, command,
		    heard->is_talkative ? UNMARK_AND_ANNOUNCE : "a $?");
	heard->lookout.typed = text;
	started = enter(shell, text);
	heard->lookout.typed = NULL;
	return started || shell_explain(shell, error);
}

bool shell_run(struct shell *shell, const char *command, struct error *error)
{
	return shell_start(shell, command, error) &&
	       (shell_wait(shell, SHELL_PATIENCE) || shell_explain(shell, error));
}

/* Any key stops a boot loader's countdown, so we listen for as long as it takes to show. */
static void look_first(struct shell *shell)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + COUNTDOWN_STEP;

	while (clock_ns(CLOCK_MONOTONIC) < end && !shell->port.error)
		if (!shell_listen(shell, QUIET) &&
		    (is_gone(shell) || lookout_at_shell(&shell->heard.lookout)))
			return;
}

/* Presses KEYS and waits for a prompt of any form. False if there is an echo, but no prompt. */
static bool ask_for_prompt(struct shell *shell, const char *keys, uint64_t patience)
{
	struct lookout *lookout = &shell->heard.lookout;
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	bool answered = false;

	if (!press(shell, keys))
		return true;
	*lookout = (struct lookout){ .mode = LOOK_TYPING };
	while (!is_gone(shell)) {
		if (clock_ns(CLOCK_MONOTONIC) - start > (answered ? patience : 2 * ECHO_PATIENCE))
			return !answered || lookout->length;
		if (shell_listen(shell, QUIET))
			answered = true;
		else if (lookout_at_shell(lookout) ||
			 (lookout->length && clock_ns(CLOCK_MONOTONIC) - start > ECHO_PATIENCE))
			break;
	}
	return true;
}

bool shell_open(struct shell *shell, const char *device, uint64_t baud, struct error *error)
{
	*shell = (struct shell){ .heard.serial =
					 (uint32_t)(clock_ns(CLOCK_REALTIME) >> 10) & 0xfffff };
	if (!port_open(&shell->port, device, baud, error))
		return false;
	look_first(shell);
	/* A transfer that was cut off may have left the shell reading its lines. */
	if (!ask_for_prompt(shell, KILL_LINE "\n", LOGIN_DELAY))
		ask_for_prompt(shell, END_OF_LINES, 4 * ECHO_PATIENCE);
	return !is_gone(shell) || shell_explain(shell, error);
}

void shell_close(struct shell *shell)
{
	/* The rest of the announcements, and the prompt, are not for the next user of the port. */
	if (shell->port.changed && !is_gone(shell))
		settle(shell, ECHO_PATIENCE / 4);
	port_close(&shell->port);
}

bool shell_quote(char command[COMMAND_LIMIT], const char *word)
{
	size_t length = strlen(command);

	command[length++] = '\'';
	for (; *word; word++) {
		if ((uint8_t)*word < ' ' || *word == 0x7f || length + 8 > COMMAND_LIMIT)
			return false;
		if (*word == '\'') {
			memcpy(command + length, "'\\'", 4);
			length += 3;
		}
		command[length++] = *word;
	}
	return length + 8 <= COMMAND_LIMIT && text_format(command + length, 3, "' ");
}
