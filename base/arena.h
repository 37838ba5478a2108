/* Memory that is handed out piece by piece and released all at once. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

/* A zeroed struct is an empty arena. */
struct arena {
	struct arena_chunk *chunks; /* newest first */
	char *next; /* the free part of the chunk in use */
	size_t left;
	size_t size; /* bytes taken from the system */
};

/* Zeroed memory, aligned for 64-bit fields. NULL if there is none. */
void *arena_alloc(struct arena *arena, size_t size);

/* Like arena_alloc() for COUNT items, and NULL if their size overflows. */
void *arena_array(struct arena *arena, size_t count, size_t size);

/* A copy of SIZE bytes with a NUL after them. */
char *arena_copy(struct arena *arena, const void *data, size_t size);

char *arena_string(struct arena *arena, const char *text);

/* Releases everything. The arena can be used again. */
void arena_free(struct arena *arena);

#endif
