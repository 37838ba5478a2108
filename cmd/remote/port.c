#include "cmd/remote/port.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "event/process/signals.h"

static speed_t speed_of(uint64_t baud)
{
	static const uint32_t speeds[][2] = {
		{ 9600, B9600 },       { 19200, B19200 },     { 38400, B38400 },
		{ 57600, B57600 },     { 115200, B115200 },   { 230400, B230400 },
		{ 460800, B460800 },   { 500000, B500000 },   { 921600, B921600 },
		{ 1000000, B1000000 }, { 1500000, B1500000 }, { 2000000, B2000000 },
		{ 3000000, B3000000 }, { 4000000, B4000000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		if (speeds[i][0] == baud)
			return speeds[i][1];
	return B0;
}

bool port_open(struct port *port, const char *name, uint64_t baud, struct error *error)
{
	struct termios raw;

	*port = (struct port){ .name = name,
			       .fd = open(name, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC) };
	if (port->fd < 0 || tcgetattr(port->fd, &port->saved))
		return fail(error, "%s: %s; name a serial port that you may use", name,
			    strerror(errno));
	if (flock(port->fd, LOCK_EX | LOCK_NB))
		return fail(error, "%s: is in use; close the terminal program that has it", name);
	raw = port->saved;
	cfmakeraw(&raw);
	raw.c_cflag |= CLOCAL | CREAD;
	if (baud && (speed_of(baud) == B0 || cfsetspeed(&raw, speed_of(baud))))
		return fail(error, "%llu baud is no usual speed; try 115200",
			    (unsigned long long)baud);
	port->changed = !tcsetattr(port->fd, TCSANOW, &raw);
	return port->changed || fail(error, "%s: cannot set it up: %s", name, strerror(errno));
}

void port_close(struct port *port)
{
	if (port->changed)
		tcsetattr(port->fd, TCSANOW, &port->saved);
	if (port->fd >= 0)
		close(port->fd);
}

struct span port_read(struct port *port, uint64_t timeout)
{
	struct pollfd ready = { .fd = port->fd, .events = POLLIN };
	ssize_t got;

	signals_wait(&ready, 1, timeout);
	if (!ready.revents)
		return (struct span){ 0 };
	got = read(port->fd, port->buffer, sizeof(port->buffer));
	if (!got || (got < 0 && errno != EAGAIN))
		port->error = got ? errno : EIO;
	return (struct span){ port->buffer, (size_t)MAX(got, 0) };
}

void port_drop_output(struct port *port)
{
	tcflush(port->fd, TCOFLUSH);
}

size_t port_write(struct port *port, const char *data, size_t size)
{
	ssize_t written = write(port->fd, data, size);

	if (written < 0 && errno != EAGAIN)
		port->error = errno;
	return (size_t)MAX(written, 0);
}
