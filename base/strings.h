/* Keeps one copy of each string and numbers it. Number 0 is the empty string. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include "base/arena.h"
#include "base/table.h"

/* A zeroed struct is ready for use. */
struct strings {
	struct table table;
	struct arena arena;
	uint32_t seed; /* of the hash; 0 until it is chosen */
};

/* The number of the LENGTH bytes at TEXT. 0 if there is no memory for them. */
uint32_t strings_add_bytes(struct strings *strings, const char *text, size_t length);

/* The number of TEXT. 0 if it is NULL or there is no memory for it. */
uint32_t strings_add(struct strings *strings, const char *text);

/* The text stays in place until strings_free(). */
const char *strings_get(const struct strings *strings, uint32_t number);

void strings_free(struct strings *strings);

#endif
