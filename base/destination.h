/*
 * The place of an output file. In a folder that others can write to, a link could lead a write to
 * any file of ours, so only our own links and root's are followed, at every step of the path.
 */
#ifndef BASE_DESTINATION_H
#define BASE_DESTINATION_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

struct destination {
	int folder; /* open, so that no change to the path can move it; or AT_FDCWD */
	char name[NAME_MAX + 1]; /* in that folder */
	bool exists;
	bool is_proc_link; /* such as /proc/self/fd/1, which only the kernel can follow */
	struct stat status; /* if it exists */
};

/* False and errno on failure. The file itself need not exist. destination_close() is due. */
bool destination_find(struct destination *to, const char *path);

/* Opens it for writing, as it is, or creates it with MODE. -1 and errno on failure. */
int destination_open(const struct destination *to, mode_t mode);

void destination_close(struct destination *to);

/* strerror() for the errno of these functions. */
const char *destination_explain(int cause);

#endif
