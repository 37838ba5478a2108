#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
	MIN_CHUNK = 2048,
	MAX_CHUNK = 64 << 10
};

struct arena_chunk {
	struct arena_chunk *older;
	uint64_t data[];
};

static char *add_chunk(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = shortage_if_null(calloc(1, sizeof(*chunk) + size));

	if (!chunk)
		return NULL;
	chunk->older = arena->chunks;
	arena->chunks = chunk;
	arena->size += size;
	return (char *)chunk->data;
}

static size_t next_chunk_size(const struct arena *arena)
{
#ifdef __SANITIZE_ADDRESS__
	/* One chunk an object lets the sanitizer see each object's bounds. */
	(void)arena;
	return 0;
#else
	if (arena->size < MIN_CHUNK)
		return MIN_CHUNK;
	return arena->size < MAX_CHUNK ? arena->size & ~(size_t)7 : MAX_CHUNK;
#endif
}

void *arena_alloc(struct arena *arena, size_t size)
{
	char *object;

	if (size > SIZE_MAX / 2)
		return NULL;
	size = size ? (size + 7) & ~(size_t)7 : 8;
	if (size > arena->left) {
		size_t chunk_size = next_chunk_size(arena);

		if (size > chunk_size / 4)
			return add_chunk(arena, size);
		object = add_chunk(arena, chunk_size);
		if (!object)
			return NULL;
		arena->next = object;
		arena->left = chunk_size;
	}
	object = arena->next;
	arena->next += size;
	arena->left -= size;
	return object;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
	char *copy = arena_alloc(arena, size + 1);

	if (copy && size)
		memcpy(copy, data, size);
	return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *older = arena->chunks->older;

		free(arena->chunks);
		arena->chunks = older;
	}
	*arena = (struct arena){ 0 };
}
