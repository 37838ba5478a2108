/*
 * Finds the file of a kernel module. elf/layout.h says what its addresses are, and
 * binary_open_module() in elf/binary.h opens one that the user named.
 */
#ifndef ELF_KERNEL_MODULE_H
#define ELF_KERNEL_MODULE_H

#include "elf/locate.h"

struct module_search {
	const struct search_paths *paths;
	const char *name; /* in any spelling that module_name() takes */
	const char *release; /* NULL for any */
	struct build_id id; /* if there is none, every file of that name must be of one build */
	bool in_system; /* this machine's own folders count, beside those that the user gave */
	locate_test *useful;
	enum unpack_status packing; /* comes back: why a file of that name could not be read */
};

/* PROBLEM_OTHER_BUILD if there are only files of other builds, or no telling which is meant. */
enum dso_problem module_find(struct module_search *search, struct image *found);

/* A file of a DSO_MODULE. */
struct module_file {
	struct image image;
	uint64_t trusted_size;
};

/* On failure, the DSO's `file_problem` and `packing` say why. */
bool module_open(const struct dsos *dsos, struct dso *dso, locate_test *useful,
		 struct module_file *file);

/* What to do about that `file_problem`. */
const char *module_remedy(const struct dso *dso, const struct search_paths *paths);

struct query;

/* A batch_place for offsets in the module_file at CONTEXT. */
bool module_place(const void *context, const struct query *query, uint64_t *address);

#endif
