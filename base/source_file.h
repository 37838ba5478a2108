/* Source files, by the paths that a compiler recorded. */
#ifndef BASE_SOURCE_FILE_H
#define BASE_SOURCE_FILE_H

#include "base/out.h"
#include "base/reader.h"

struct source_text {
	struct span text; /* empty if the file was not found */
	size_t position; /* of the start of line `line` */
	uint32_t line;
};

/* Takes "." and "name/.." out of PATH, in place. */
void source_tidy_path(char *path);

/* True if the shorter of two tidy paths is the end of the other, in whole components. */
bool source_same_tail(const char *a, const char *b);

/*
 * Maps the file. Below FOLDER, if that is not NULL, it is sought by ever shorter tails of PATH;
 * else, or failing that, at PATH itself.
 */
bool source_open(struct source_text *source, const char *path, const char *folder);

/* The same, and writes the path that it was found at, or else PATH, to FOUND, of PATH_MAX bytes. */
bool source_find(struct source_text *source, const char *path, const char *folder, char *found);

/* True if the file has a line with this number, counted from 1. */
bool source_has_line(struct source_text *source, uint32_t line);

/* Writes a line without its end. Tabs stay, and other control characters are escaped. */
void source_write_line(struct source_text *source, uint32_t line, struct out *out);

void source_close(struct source_text *source);

#endif
