/* Source files, by the paths that a compiler recorded. */
#ifndef BASE_SOURCE_FILE_H
#define BASE_SOURCE_FILE_H

#include "base/out.h"
#include "base/reader.h"

struct source_file {
	struct span text; /* empty if the file was not found */
	size_t position; /* of the start of line `line` */
	uint32_t line;
};

/* Takes "." and "name/.." out of PATH, in place. */
void source_file_tidy_path(char *path);

/* True if the shorter of two tidy paths is the end of the other, in whole components. */
bool source_file_same_tail(const char *a, const char *b);

/*
 * Maps the file. Below FOLDER, if that is not NULL, it is sought by ever shorter tails of PATH;
 * else, or failing that, at PATH itself.
 */
bool source_file_open(struct source_file *source, const char *path, const char *folder);

/* The same, and writes the path that it was found at, or else PATH, to FOUND, of PATH_MAX bytes. */
bool source_file_find(struct source_file *source, const char *path, const char *folder,
		      char *found);

/* True if the file has a line with this number, counted from 1. */
bool source_file_has_line(struct source_file *source, uint32_t line);

/* Writes a line without its end. Tabs stay, and other control characters are escaped. */
void source_file_write_line(struct source_file *source, uint32_t line, struct out *out);

void source_file_close(struct source_file *source);

#endif
