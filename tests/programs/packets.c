/* Sends datagrams to itself over the loopback device. usage: packets SECONDS */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "burn.h"

int main(int argc, char **argv)
{
	struct sockaddr_in self = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = (struct sockaddr *)&self;
	double until = argc > 1 ? strtod(argv[1], NULL) : 1;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(self);
	char byte = 0;

	if (bind(fd, address, size) || getsockname(fd, address, &size) ||
	    connect(fd, address, size))
		return 1;
	while (thread_seconds() < until)
		for (uint32_t i = 0; i < 100; i++)
			if (send(fd, &byte, 1, 0) != 1 || recv(fd, &byte, 1, 0) != 1)
				return 1;
	return 0;
}
