/* Has the kernel hash zeros for a while. usage: kernel_hash ALGORITHM SECONDS */
#include <sys/socket.h>

#include <linux/if_alg.h>

#include "burn.h"

int main(int argc, char **argv)
{
	static char zeros[1 << 16];
	struct sockaddr_alg address = { .salg_family = AF_ALG, .salg_type = "hash" };
	int listener = socket(AF_ALG, SOCK_SEQPACKET, 0), hash;

	if (argc != 3)
		return 2;
	(void)snprintf((char *)address.salg_name, sizeof(address.salg_name), "%s", argv[1]);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)))
		return 1;
	hash = accept(listener, NULL, NULL);
	if (hash < 0)
		return 1;
	while (thread_seconds() < strtod(argv[2], NULL))
		if (write(hash, zeros, sizeof(zeros)) < 0)
			return 1;
	return 0;
}
