/* Finds every copy of a function by its name, or the code of a source file, unit by unit. */
#ifndef DWARF_SEARCH_H
#define DWARF_SEARCH_H

#include "dwarf/scopes.h"

struct search {
	/* As written or as the linker knows it, or a glob. NULL for all units that use `file`. */
	const char *function;
	const char *file; /* the tail of a tidy path, or NULL */
	/* Is called for each unit that has any. Copies of the function are marked `is_wanted`. */
	void (*take)(void *context, struct scopes *scopes);
	/* If the function is not found, is told the names of those that there are. May be NULL. */
	void (*offer)(void *context, const char *name);
	void *context;
};

enum search_result {
	SEARCH_UNKNOWN,
	SEARCH_NO_CODE, /* the function is known, but nothing is left of it */
	SEARCH_OTHER_FILE,
	SEARCH_FOUND
};

/* Where answers are missing for a reason, the file's `trouble` gives it. */
enum search_result dwarf_search(struct dwarf *dwarf, const struct search *search);

#endif
