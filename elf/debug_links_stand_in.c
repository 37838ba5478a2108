/* The board edition reads only .debug_frame, which never lies in a .dwo, .dwp or dwz file. */
#include "elf/debug_links.h"

bool debug_link_path(const struct debug_file *debug, const char *folder, const char *name,
		     uint32_t index, char path[PATH_MAX])
{
	(void)debug;
	(void)folder;
	(void)name;
	(void)index;
	*path = 0;
	return false;
}

bool debug_link_supplement(const struct debug_file *debug, struct image *found)
{
	(void)debug;
	(void)found;
	return false;
}
