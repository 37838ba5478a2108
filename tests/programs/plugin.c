/* A library for loader.c. Half its time goes to an exported function, and half to a static one. */
#include "burn.h"

#ifndef NAME
#define NAME exported
#endif

void NAME(double seconds);
void plugin_run(double seconds);

KEEP void NAME(double seconds)
{
	burn(seconds);
}

KEEP static void internal(double seconds)
{
	burn(seconds);
}

void plugin_run(double seconds)
{
	NAME(seconds / 2);
	internal(seconds / 2);
}
