/* Takes over the terminal named by the first argument and hangs it up, as getty does. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	(void)signal(SIGHUP, SIG_IGN);
	return argc != 2 || setsid() < 0 || ioctl(open(argv[1], O_RDWR), TIOCSCTTY, 1) || vhangup();
}
