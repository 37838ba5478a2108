/* The files that maps are of. Each is stored once, for as long as a map refers to it. */
#ifndef EVENT_MAPPED_FILES_H
#define EVENT_MAPPED_FILES_H

#include "base/dso_identity.h"
#include "base/tree.h"

/* Two files with one path differ by their identity. */
struct mapped_file {
	struct tree_node node;
	const char *path;
	struct dso_identity identity;
	uint32_t object; /* for the consumer, as in a map */
	uint32_t users;
};

/* A zeroed struct is empty. */
struct mapped_files {
	struct tree_node *root;
	size_t size; /* in bytes */
};

/* The file with MODEL's path and identity, with one more user. NULL without memory. */
struct mapped_file *mapped_files_take(struct mapped_files *files, const struct mapped_file *model);

/* Counts one user less, and frees FILE with its last. FILE may be NULL. */
void mapped_files_drop(struct mapped_files *files, struct mapped_file *file);

void mapped_files_free(struct mapped_files *files);

#endif
