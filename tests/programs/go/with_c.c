/* The C side of with_c.go. */
#include <stdio.h>
#include <unistd.h>

void called_back(void);

static volatile int sink;

void c_calls_back(void)
{
	called_back();
	sink++;
}

void c_spins(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += i;
}

void c_waits(void)
{
	printf("%d\n", getpid());
	fflush(stdout);
	for (;;)
		pause();
}
