/*
 * Runs commands in the shell at the other end of a port. Each runs in a subshell, so the shell
 * keeps its state, and announces its start and its status in a way that its echo cannot imitate.
 * Nothing is typed while there is a sign that the shell has gone.
 */
#ifndef CMD_REMOTE_SHELL_H
#define CMD_REMOTE_SHELL_H

#include "cmd/remote/port.h"
#include "cmd/remote/transcript.h"

#define SHELL_PATIENCE (10 * NS_PER_SECOND)

/*
 * Ends a command that reads lines; twice, as busybox's sed reads one ahead. It does no harm if it
 * reaches the prompt, as Ctrl-D would.
 */
#define END_OF_LINES "#\n#\n"

enum {
	COMMAND_LIMIT = 800
};

struct shell {
	struct port port;
	struct transcript heard;
	const char *stage; /* for messages, such as "during the capture"; NULL at first */
};

struct typing {
	const char *text;
	size_t size;
	uint32_t window; /* how far to go ahead of the echo, so that a slow UART keeps up */
	uint64_t patience; /* with an echo that has stopped, in nanoseconds */
	bool (*go_on)(void *context, size_t echoed); /* asked now and then; may be NULL */
	void *context;
};

/* Fails if something else than a shell answers. shell_close() is due even then. */
bool shell_open(struct shell *shell, const char *device, uint64_t baud, struct error *error);

/* Leaves the frames and the status to the caller. */
void shell_close(struct shell *shell);

/* Appends WORD, quoted, and a blank. False if it does not fit or cannot be typed. */
bool shell_quote(char command[COMMAND_LIMIT], const char *word);

/* Types COMMAND and waits until it has started. It can give an answer with `a =NUMBER`. */
bool shell_start(struct shell *shell, const char *command, struct error *error);

/* False unless all of the text has come back. */
bool shell_type(struct shell *shell, const struct typing *typing);

/* Takes in what arrives within TIMEOUT nanoseconds. False if nothing does. */
bool shell_listen(struct shell *shell, uint64_t timeout);

/* Waits up to TIMEOUT for the command's status. */
bool shell_wait(struct shell *shell, uint64_t timeout);

/* Runs a short command to its end; `heard` then has its status. */
bool shell_run(struct shell *shell, const char *command, struct error *error);

/* Sends Ctrl-C. False if that has to wait, as the shell may have gone. */
bool shell_interrupt(struct shell *shell);

/* Says why the board did not do as it should. Returns false. */
bool shell_explain(const struct shell *shell, struct error *error);

#endif
