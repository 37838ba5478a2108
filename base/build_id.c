#include "base/build_id.h"

#include <string.h>

#include "base/text.h"

enum {
	NOTE_GNU_BUILD_ID = 3,
	NOTE_LIMIT = 256 /* as any number of sections can lie over the same bytes */
};

struct build_id build_id_of(struct span bytes)
{
	struct build_id id = { .size = (uint32_t)MIN(bytes.size, BUILD_ID_LIMIT) };

	if (id.size)
		memcpy(id.bytes, bytes.data, id.size);
	return id;
}

struct span build_id_find(struct reader notes)
{
	for (uint32_t i = 0; i < NOTE_LIMIT && reader_left(&notes); i++) {
		uint64_t name_size = read_u32(&notes), size = read_u32(&notes);
		uint32_t type = read_u32(&notes);
		struct span name = read_span(&notes, ALIGN_UP(name_size, 4));
		struct span value = read_span(&notes, size);

		if (type == NOTE_GNU_BUILD_ID && name_size == 4 && span_starts_with(name, "GNU"))
			return value;
		reader_skip(&notes, -size & 3);
	}
	return (struct span){ 0 };
}

struct build_id build_id_from_notes(struct reader notes)
{
	return build_id_of(build_id_find(notes));
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		text_format(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
