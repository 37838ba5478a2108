#include "cmd/remote/shell.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define ECHO_PATIENCE (500 * NS_PER_MS)
#define KILL_LINE "\025"

enum {
	COMMAND_WINDOW = 16,
	TYPING_TRIES = 6,
	STARTED = 999 /* announced in place of a status */
};

static void relay_line(const struct shell *shell)
{
	struct out out;

	out_init(&out, STDERR_FILENO);
	out_name(&out, shell->line);
	out_char(&out, '\n');
	out_flush(&out);
}

/* An announcement is "@SERIAL:NUMBER:". */
static void take_line(struct shell *shell)
{
	const char *at = strrchr(shell->line, '@');
	uint64_t serial, number;
	bool ours = at && ++at && scan_hex(&at, &serial) && serial == shell->serial;

	if (ours && skip_prefix(&at, ":") && scan_decimal(&at, &number) && *at == ':') {
		shell->started = true;
		shell->status = number < STARTED ? (int32_t)number : shell->status;
	}
	shell->in_frame |= strstr(shell->line, SERIAL_TITLE) || strstr(shell->line, SERIAL_MARK);
	if (shell->relay && shell->started && shell->status == NO_STATUS && !ours &&
	    !shell->in_frame && shell->length)
		relay_line(shell);
	shell->in_frame &= !strstr(shell->line, SERIAL_END);
}

/* A kernel message is no echo, and the line that it broke into goes on after it. */
static void drop_kernel_message(struct shell *shell)
{
	char *stamp = strrchr(shell->line, '[');

	if (!stamp || !is_kernel_stamp(stamp))
		return;
	*stamp = '\0';
	shell->length = (uint32_t)(stamp - shell->line);
	shell->unechoed = shell->unechoed_at_bracket;
	shell->in_message = true;
}

static void take_char(struct shell *shell, char c)
{
	if (shell->in_message) {
		shell->in_message = c != '\n';
		return;
	}
	if (c == '[')
		shell->unechoed_at_bracket = shell->unechoed;
	if (shell->unechoed != shell->typed_end && c == *shell->unechoed)
		shell->unechoed++;
	if (c == '\n' || shell->length == sizeof(shell->line) - 1) {
		take_line(shell);
		shell->length = 0;
	}
	if (shell->overwrites && c != '\r' && !strchr(shell->line, '@'))
		shell->length = 0;
	shell->overwrites = c == '\r';
	if (c && c != '\n' && c != '\r')
		shell->line[shell->length++] = (char)(c == '\t' ? ' ' : c);
	shell->line[shell->length] = '\0';
	if (c == ']')
		drop_kernel_message(shell);
}

void shell_listen(struct shell *shell, uint64_t timeout)
{
	struct span bytes = port_read(&shell->port, timeout);

	if (shell->relay)
		serial_feed(&shell->frames, bytes);
	for (struct reader in = reader_of(bytes, false); reader_left(&in);)
		take_char(shell, (char)read_u8(&in));
}

bool shell_type(struct shell *shell, const char *text, size_t size, uint32_t window,
		uint64_t patience)
{
	uint64_t last_echo = clock_ns(CLOCK_MONOTONIC);
	const char *end = text + size, *furthest = text;
	bool whole = true;

	shell->unechoed = shell->unechoed_at_bracket = shell->typed_end = text;
	while (shell->unechoed < end && !shell->port.error) {
		size_t room = window - MIN(window, (size_t)(shell->typed_end - shell->unechoed));

		shell->typed_end += port_write(&shell->port, shell->typed_end,
					       MIN(room, (size_t)(end - shell->typed_end)));
		shell_listen(shell, ECHO_PATIENCE / 8);
		if (shell->unechoed > furthest) {
			furthest = shell->unechoed;
			last_echo = clock_ns(CLOCK_MONOTONIC);
		} else if (clock_ns(CLOCK_MONOTONIC) - last_echo > patience) {
			whole = false;
			break;
		}
	}
	shell->unechoed = shell->unechoed_at_bracket = shell->typed_end = NULL;
	return whole;
}

static void press(struct shell *shell, const char *keys)
{
	port_write(&shell->port, keys, strlen(keys));
}

static void settle(struct shell *shell, uint64_t time)
{
	for (uint64_t end = clock_ns(CLOCK_MONOTONIC) + time;
	     clock_ns(CLOCK_MONOTONIC) < end && !shell->port.error;)
		shell_listen(shell, time / 4);
}

void shell_interrupt(struct shell *shell)
{
	press(shell, "\003");
}

bool shell_silent(const struct shell *shell, struct error *error)
{
	if (shell->port.error)
		return fail(error, "%s: %s; check the cable", shell->port.name,
			    strerror(shell->port.error));
	return fail(error,
		    "%s: no shell answers; log in there, leave it at a prompt, and check --baud",
		    shell->port.name);
}

static bool wait_for(struct shell *shell, uint64_t timeout, bool status)
{
	uint64_t end = clock_ns(CLOCK_MONOTONIC) + timeout;

	while (!(status ? shell->status != NO_STATUS : shell->started)) {
		if (clock_ns(CLOCK_MONOTONIC) >= end || shell->port.error)
			return false;
		shell_listen(shell, ECHO_PATIENCE);
	}
	return true;
}

bool shell_wait(struct shell *shell, uint64_t timeout)
{
	return wait_for(shell, timeout, true);
}

/*
 * A message without a timestamp may break an announcement, so each is made three times. The line is
 * entered only once all of it has been echoed, since a lost character could make it mean something
 * else.
 */
bool shell_start(struct shell *shell, const char *command, struct error *error)
{
	char text[COMMAND_LIMIT + 128];

	text_format(text, sizeof(text),
		    " (trap : INT;a(){ for i in 1 2 3;do echo @%x:$1:;done;};a %d;%s;a $?)",
		    ++shell->serial, STARTED, command);
	shell->started = shell->in_frame = false;
	shell->status = NO_STATUS;
	for (uint32_t tries = 0; tries < TYPING_TRIES && !shell->port.error; tries++) {
		if (shell_type(shell, text, strlen(text), MAX(COMMAND_WINDOW >> tries, 1),
			       ECHO_PATIENCE / 2 * (2 + tries))) {
			press(shell, "\n");
			if (wait_for(shell, SHELL_PATIENCE / 4, false))
				return true;
			press(shell, "\n");
			return wait_for(shell, SHELL_PATIENCE, false) || shell_silent(shell, error);
		}
		press(shell, KILL_LINE KILL_LINE);
		settle(shell, ECHO_PATIENCE / 4);
	}
	return shell_silent(shell, error);
}

bool shell_run(struct shell *shell, const char *command, struct error *error)
{
	return shell_start(shell, command, error) &&
	       (shell_wait(shell, SHELL_PATIENCE) || shell_silent(shell, error));
}

bool shell_open(struct shell *shell, const char *device, uint64_t baud, struct error *error)
{
	*shell = (struct shell){ .serial = (uint32_t)(clock_ns(CLOCK_REALTIME) >> 10) & 0xfffff };
	if (!port_open(&shell->port, device, baud, error))
		return false;
	press(shell, KILL_LINE "\n");
	settle(shell, ECHO_PATIENCE);
	return !(strstr(shell->line, "ogin: ") || strstr(shell->line, "assword:")) ||
	       fail(error, "%s: asks for a login; log in there with a terminal program first",
		    device);
}

void shell_close(struct shell *shell)
{
	/* The rest of the announcements, and the prompt, are not for the next user of the port. */
	if (shell->port.changed)
		settle(shell, ECHO_PATIENCE / 4);
	progress_end(&shell->progress);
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
