/* A serial port in raw mode, put back as it was when it is closed. */
#ifndef CMD_REMOTE_PORT_H
#define CMD_REMOTE_PORT_H

#include <termios.h>

#include "base/error.h"
#include "base/reader.h"

struct port {
	const char *name;
	int fd;
	struct termios saved;
	bool changed;
	int error; /* errno of a failed read or write */
	uint8_t buffer[4096];
};

/* A BAUD of 0 keeps the speed. Unread input stays. port_close() is due even on failure. */
bool port_open(struct port *port, const char *name, uint64_t baud, struct error *error);
void port_close(struct port *port);

/* What arrives within TIMEOUT nanoseconds, or until a signal. Valid until the next call. */
struct span port_read(struct port *port, uint64_t timeout);

/* Takes back what has been written and has not left yet. */
void port_drop_output(struct port *port);

/* Gives how many bytes the port has taken. Never waits. */
size_t port_write(struct port *port, const char *data, size_t size);

#endif
