/* The command line for prof on the board: the user's words, and what the host's view asks for. */
#ifndef CMD_REMOTE_BOARD_COMMAND_H
#define CMD_REMOTE_BOARD_COMMAND_H

#include "cmd/remote/shell.h"
#include "report/view/view.h"

struct board_command {
	char text[COMMAND_LIMIT];
	bool gives_frame; /* else its output is passed on as it is */
	bool is_talkative; /* it may print anything, as a profiled program does */
	bool lacks_stacks; /* it surely asks for none */
};

/* PATH is prof's on the board. False if the line is too long, or cannot be typed. */
bool board_command_compose(struct board_command *command, const char *path, char **words,
			   const struct view *view);

#endif
