/*
 * Prints its pid, spins in a function that -DNAME names, then runs a command in its own place.
 * usage: spin SECONDS [COMMAND...]
 */
#include "burn.h"

#ifndef NAME
#define NAME spin
#endif

KEEP static void NAME(double seconds)
{
	burn(seconds);
}

int main(int argc, char **argv)
{
	announce(getpid());
	NAME(argc > 1 ? strtod(argv[1], NULL) : 0.1);
	return argc > 2 ? execvp(argv[2], argv + 2) : 0;
}
