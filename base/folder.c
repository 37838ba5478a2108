#include "base/folder.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/shortage.h"
#include "base/text.h"

enum {
	DEPTH_LIMIT = 16
};

static bool walk(char *path, folder_see *see, void *context, uint32_t depth)
{
	size_t length = strlen(path);
	DIR *folder = depth < DEPTH_LIMIT ? shortage_if_null(opendir(path)) : NULL;
	struct stat status;
	bool more = true;

	if (!folder)
		return true;
	for (const struct dirent *entry; more && (entry = readdir(folder));) {
		if (!entry->d_name[strspn(entry->d_name, ".")] ||
		    !text_format(path + length, PATH_MAX - length, "/%s", entry->d_name))
			continue;
		if (entry->d_type == DT_DIR || (entry->d_type == DT_UNKNOWN &&
						!lstat(path, &status) && S_ISDIR(status.st_mode)))
			more = walk(path, see, context, depth + 1);
		else
			more = see(context, entry->d_name);
	}
	closedir(folder);
	return more;
}

void folder_walk(char path[PATH_MAX], folder_see *see, void *context)
{
	walk(path, see, context, 0);
}
