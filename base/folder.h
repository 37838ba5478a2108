/* Goes through the files below a folder. */
#ifndef BASE_FOLDER_H
#define BASE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Is given a file's name; the walk's path then leads to that file. False ends the walk. */
typedef bool folder_see(void *context, const char *name);

/*
 * PATH starts as the folder's, and is written to. Links to folders are not followed: a kernel's
 * `build` and `source` lead to whole source trees.
 */
void folder_walk(char path[PATH_MAX], folder_see *see, void *context);

#endif
