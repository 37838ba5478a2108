/* Sends datagrams to itself over the loopback device. usage: packets COUNT */
#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>

int main(int argc, char **argv)
{
	struct sockaddr_in self = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = (struct sockaddr *)&self;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(self);
	char byte = 0;

	if (bind(fd, address, size) || getsockname(fd, address, &size) ||
	    connect(fd, address, size))
		return 1;
	for (long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1; count--;)
		if (send(fd, &byte, 1, 0) != 1 || recv(fd, &byte, 1, 0) != 1)
			return 1;
	return 0;
}
