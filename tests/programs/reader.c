/* Makes the kernel fault pages in on its behalf. */
#include <fcntl.h>

#include "burn.h"

static char pages[1 << 20];

KEEP static int fill(int fd)
{
	return read(fd, pages, sizeof(pages)) == sizeof(pages);
}

int main(void)
{
	return !fill(open("/dev/zero", O_RDONLY));
}
