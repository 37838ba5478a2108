/*
 * In each turn, short processes map a thousand new files in FOLDER as code. Then it prints the
 * turn's number and waits for a line. usage: churn FOLDER TURNS
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "burn.h"

static void map_new_files(long first, long count)
{
	for (long number = first; number < first + count; number++) {
		char name[32];
		int fd;

		(void)snprintf(name, sizeof(name), "%ld", number);
		fd = open(name, O_RDONLY | O_CREAT, 0600);
		if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			_exit(1);
		unlink(name);
	}
	burn(0.001);
	_exit(0);
}

int main(int argc, char **argv)
{
	int status = argc != 3 || chdir(argv[1]);

	for (long turn = 0; !status && turn < strtol(argv[2], NULL, 10); turn++) {
		for (long i = 0; !status && i < 1000; i += 20) {
			if (!fork())
				map_new_files(1000 * turn + i, 20);
			wait(&status);
			usleep(6000);
		}
		announce(turn);
		(void)getchar();
	}
	return status != 0;
}
