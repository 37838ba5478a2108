/* A program with every kind of function that a search by name has to find. */
#include <stddef.h>

struct packet {
	int length;
	const char *data;
};

extern volatile int sink;

int net_send(struct packet *packet, size_t count);
int subnet_send(int flags);
int tiny(int value);

static inline __attribute__((always_inline)) int everywhere(int value)
{
	sink = value;
	return sink + value;
}
