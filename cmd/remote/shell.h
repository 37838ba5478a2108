/*
 * Runs commands in the shell at the other end of a port. Each runs in a subshell, so the shell
 * keeps its state, and announces its start and its status in a way that its echo cannot imitate.
 */
#ifndef CMD_REMOTE_SHELL_H
#define CMD_REMOTE_SHELL_H

#include "base/progress.h"
#include "cmd/remote/port.h"
#include "report/format/serial/serial.h"

#define SHELL_PATIENCE (10 * NS_PER_SECOND)

enum {
	COMMAND_LIMIT = 800,
	NO_STATUS = -1
};

struct shell {
	struct port port;
	struct progress progress;
	uint32_t serial; /* of the command, which its announcements carry */
	bool started;
	int32_t status; /* of the command, or NO_STATUS */
	bool relay; /* pass what it prints on to stderr, but for frames and kernel messages */
	bool in_frame, in_message;
	struct serial_reader frames;
	char line[256];
	uint32_t length;
	bool overwrites; /* after a lone CR, as in a line of progress */
	const char *unechoed, *typed_end; /* what has been typed and has not come back yet */
	const char *unechoed_at_bracket;
};

/* Fails unless a shell answers. shell_close() is due even then. */
bool shell_open(struct shell *shell, const char *device, uint64_t baud, struct error *error);

/* Leaves `frames` and `status` to the caller. */
void shell_close(struct shell *shell);

/* Appends WORD, quoted, and a blank. False if it does not fit or cannot be typed. */
bool shell_quote(char command[COMMAND_LIMIT], const char *word);

/* Types COMMAND and waits until it has started. */
bool shell_start(struct shell *shell, const char *command, struct error *error);

/*
 * Types TEXT, at most WINDOW characters ahead of their echo, so that a slow UART keeps up.
 * False if the echo stopped for PATIENCE nanoseconds.
 */
bool shell_type(struct shell *shell, const char *text, size_t size, uint32_t window,
		uint64_t patience);

/* Takes in what arrives within TIMEOUT nanoseconds, if anything. */
void shell_listen(struct shell *shell, uint64_t timeout);

/* Waits up to TIMEOUT for the command's status. */
bool shell_wait(struct shell *shell, uint64_t timeout);

/* Runs a short command to its end; `status` then has its status. */
bool shell_run(struct shell *shell, const char *command, struct error *error);

/* Sends Ctrl-C. */
void shell_interrupt(struct shell *shell);

/* Says why the board did not do as it should. Returns false. */
bool shell_silent(const struct shell *shell, struct error *error);

#endif
