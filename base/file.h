/* Opening and mapping files whose names and contents other people control. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <sys/stat.h>

#include "base/bytes.h"
#include "base/reader.h"

enum kernel_folder {
	FOLDER_PROC,
	FOLDER_SYS
};

/* From now on, paths below /proc or /sys lead into the open folder FD; as usual if it is -1. */
void file_redirect(enum kernel_folder folder, int fd);

/* Opens PATH, closed on exec, for reading unless FLAGS say otherwise. -1 and errno on failure. */
int file_open(const char *path, int flags);

bool file_status(const char *path, struct stat *status);

/*
 * Opens PATH for reading if it is a regular file, and fills STATUS. A FIFO or device is not
 * opened, as that can block or act. FLAGS may add O_NOFOLLOW. -1 and errno on failure, which is
 * EFBIG for a file with over 256 MiB of holes.
 */
int file_open_regular(const char *path, int flags, struct stat *status);

/*
 * Maps a whole file for reading; empty on failure. If the file shrinks, what it lost reads as
 * zeros and file_shrank() is true from then on.
 */
struct span file_map(int fd, uint64_t size);

/* file_open_regular() and file_map() in one. */
struct span file_map_path(const char *path);

bool file_shrank(struct span mapping);

/* Lets the kernel take back the pages of PART, which lies in a mapping. They read as before. */
void file_release_pages(struct span part);

void file_unmap(struct span mapping);

/* Reads the start of a small file as a string, without its last newline. False on failure. */
bool file_read_text(const char *path, char *buffer, size_t size);

/* The number that a file such as a sysctl holds, or OTHERWISE. */
int64_t file_read_number(const char *path, int64_t otherwise);

/* Appends what is left of FD, which may be a pipe. False on failure or past LIMIT bytes. */
bool file_read_all(int fd, struct bytes *into, size_t limit);

#endif
