/* Sorts what comes from a board into echo, announcements, frames, kernel messages and output. */
#ifndef CMD_REMOTE_TRANSCRIPT_H
#define CMD_REMOTE_TRANSCRIPT_H

#include "cmd/remote/lookout.h"
#include "report/format/serial/serial.h"

/* A command announces "@SERIAL:NUMBER:" for its status, and "@SERIAL:=NUMBER:" for an answer. */
enum {
	STARTED = 999, /* announced in place of a status */
	NO_STATUS = -1
};

/* What has been typed and has not come back yet. */
struct echo {
	const char *awaited, *typed_end;
	uint32_t doubt; /* other text has come, and so many more characters must fit */
};

/* A zeroed struct is ready. */
struct transcript {
	uint32_t serial; /* of the command */
	bool started;
	int32_t status; /* of the command, or NO_STATUS */
	uint64_t answer;
	bool is_capture; /* collect its frames, and pass its other output on to stderr */
	bool is_talkative; /* it may print anything */
	bool host_advises; /* so the board's advice on what the host sees for itself is left out */
	struct serial_reader frames;
	struct lookout lookout;
	struct echo echo, echo_at_bracket;
	bool is_full; /* the terminal has sent XOFF, and echoes no more until its input is read */

	bool in_frame, in_message;
	char line[1280];
	uint32_t length;
	bool overwrites; /* after a lone CR, as in a line of progress */
};

/* Awaits the next command, which has a new `serial`. */
void transcript_begin(struct transcript *transcript);

void transcript_feed(struct transcript *transcript, struct span bytes);

#endif
