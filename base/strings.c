#include "base/strings.h"

#include <string.h>

struct string {
	uint32_t hash;
	uint32_t rank; /* tells apart strings that share a hash */
	const char *text;
};

uint32_t strings_add_bytes(struct strings *strings, const char *text, size_t length)
{
	struct string key = { 0 };
	uint32_t index;

	length = length ? strnlen(text, length) : 0;
	if (!length)
		return 0;
	if (!strings->table.item_size)
		strings->table = TABLE_OF(struct string, text);
	/* A file cannot know the address, and so cannot choose strings that collide. */
	if (!strings->seed) {
		if (!table_reserve(&strings->table, 16))
			return 0;
		strings->seed = (uint32_t)(uintptr_t)strings->table.slots | 1;
	}
	key.hash = strings->seed;
	for (size_t i = 0; i < length; i++)
		key.hash = (key.hash ^ (uint8_t)text[i]) * 0x01000193;
	for (; (index = table_find(&strings->table, &key)) != TABLE_NONE; key.rank++) {
		const char *known = strings_get(strings, index + 1);

		if (!strncmp(known, text, length) && !known[length])
			return index + 1;
	}
	key.text = arena_copy(&strings->arena, text, length);
	if (!key.text || (index = table_intern(&strings->table, &key)) == TABLE_NONE)
		return 0;
	*(struct string *)table_at(&strings->table, index) = key;
	return index + 1;
}

uint32_t strings_add(struct strings *strings, const char *text)
{
	return text ? strings_add_bytes(strings, text, strlen(text)) : 0;
}

const char *strings_get(const struct strings *strings, uint32_t number)
{
	return number ? ((const struct string *)table_at(&strings->table, number - 1))->text : "";
}

void strings_free(struct strings *strings)
{
	table_free(&strings->table);
	arena_free(&strings->arena);
}
