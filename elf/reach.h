/* The ways from a process's mapping to its file, and the proof that it is that file. */
#ifndef ELF_REACH_H
#define ELF_REACH_H

#include <limits.h>
#include <sys/stat.h>

#include "base/dso_identity.h"

/* A mapping in a process that may still be running. Times are by the wall clock; 0 if unknown. */
struct sighting {
	const char *path;
	uint32_t pid;
	uint64_t start, end;
	uint64_t mapped_at, process_started;
	bool keep; /* hold on to the contents; if not, only identify the file */
	uint32_t namespace_pid; /* of a JIT, as the process itself sees it */
};

/*
 * Opens the file that was mapped, or else a copy of it; -1 and errno on failure. If the file itself
 * is out of reach, CONTENTS gets what the process's memory proves: a build ID, or for a copy
 * without one, its code hash. Otherwise its kind is DSO_UNKNOWN.
 */
int reach_file(const struct dso_identity *identity, const struct sighting *sighting,
	       struct stat *status, struct dso_identity *contents);

/* A file whose code was copied to anonymous memory, at the address where it had been mapped. */
struct moved_code {
	struct dso_identity identity;
	struct sighting sighting; /* of a part that is still mapped */
	uint64_t offset; /* in the file, of the anonymous memory */
	char path[PATH_MAX];
};

/* False unless the memory from START to END is such code. */
bool reach_moved_code(uint32_t pid, uint64_t start, uint64_t end, struct moved_code *moved);

/* Writes the name in /proc of the file that PID now maps at ADDRESS. */
bool reach_mapped_path(uint32_t pid, uint64_t address, char *path, size_t size);

/* True if the file that FD and STATUS describe has the inode that a mapping record gave. */
bool file_has_inode(int fd, const struct stat *status, const struct dso_identity *identity);

/* True if the file has changed since it was mapped, or if that time is unknown, since the boot. */
bool file_changed_since_mapping(const struct stat *status, const struct sighting *sighting);

/* True if our MAPPING is of an overlay's lower file, which a copy at PATH has since covered. */
bool file_was_copied_up(const char *path, struct span mapping);

/* The length of a mapping's PATH without the " (deleted)" that the kernel may have added. */
size_t mapped_path_length(const char *path);

#endif
