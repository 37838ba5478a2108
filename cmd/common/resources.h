/* The options that say where files are and how much memory may be used. */
#ifndef CMD_COMMON_RESOURCES_H
#define CMD_COMMON_RESOURCES_H

#include "cmd/common/options.h"
#include "elf/dso.h"

#define PATH_HELP "Files:     --symfs DIR   --debug-dir DIR   --kallsyms FILE   -k VMLINUX\n"

extern const struct flag path_flags[]; /* into struct search_paths */
extern const struct flag memory_flags[]; /* into a uint64_t */

/* Fails if PATH, which OPTION gave, is neither NULL nor a folder. */
bool folder_check(const char *path, const char *option, struct error *error);

/* Fails if a file or folder that the user named is of no use. */
bool paths_check(const struct search_paths *paths, struct error *error);

/* The budget in bytes: what the user ASKED for, or else what this machine can spare just now. */
uint64_t memory_budget(uint64_t asked);

#endif
