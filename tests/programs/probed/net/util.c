#include "../shared.h"

static __attribute__((noinline)) int twin(struct packet *in_net, int unused)
{
	(void)unused;
	return in_net->length * sink;
}

int net_send(struct packet *packet, size_t count)
{
	int sent = everywhere(twin(packet, 0));

	return everywhere(sent + (int)count);
}

int net_alias(struct packet *packet, size_t count) __attribute__((alias("net_send")));
