/* The size of the terminal that stdout is. */
#ifndef BASE_TERMINAL_H
#define BASE_TERMINAL_H

#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	USUAL_ROWS = 24,
	USUAL_COLUMNS = 80
};

struct terminal_size {
	uint32_t rows, columns;
};

/* A serial console has no size of its own, and gets the usual one. */
static inline struct terminal_size terminal_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct terminal_size){ size.ws_row ? size.ws_row : USUAL_ROWS,
				       size.ws_col ? size.ws_col : USUAL_COLUMNS };
}

#endif
