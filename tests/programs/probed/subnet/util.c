#include "../shared.h"

static __attribute__((noinline)) int twin(int in_subnet)
{
	return in_subnet - sink;
}

int subnet_send(int flags)
{
	return everywhere(twin(flags));
}

int tiny(int value)
{
	sink = value * 3;
	return sink;
}
