/* Keeps text up to date on a terminal, with VT100 codes alone and as few bytes as will do. */
#ifndef CMD_TOP_SCREEN_H
#define CMD_TOP_SCREEN_H

#include <termios.h>

#include "base/bytes.h"
#include "base/out.h"

struct screen {
	struct out out;
	uint32_t rows, columns;
	struct bytes text, shown; /* lines, each ending in a newline */
	struct termios saved;
	bool reads_keys;
};

/* Takes over the terminal at stdout, and the keys if stdin is one too. SIGQUIT becomes SIGTERM. */
void screen_open(struct screen *screen);

/* Puts the terminal back as it was, with the cursor below the text. */
void screen_close(struct screen *screen);

/* Makes the terminal show `text`. */
void screen_update(struct screen *screen);

/* Follows a change of size. False if the user has pressed q, or the terminal is gone. */
bool screen_poll(struct screen *screen);

#endif
