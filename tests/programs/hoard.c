/* An application that takes memory until only so much is available. usage: hoard KIB */
#include <string.h>

#include "burn.h"

enum {
	STEP = 128 << 10
};

static long available_kib(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	char line[128];
	long kib = 0;

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, "MemAvailable:", 13))
			kib = strtol(line + 13, NULL, 10);
	if (file)
		(void)fclose(file);
	return kib;
}

int main(int argc, char **argv)
{
	static void *volatile block;

	if (argc != 2)
		return 2;
	while (available_kib() > strtol(argv[1], NULL, 10) && (block = malloc(STEP)))
		memset(block, 1, STEP);
	announce(available_kib());
	pause();
	return 0;
}
