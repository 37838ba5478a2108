/* The identity that a linker gives a file. */
#ifndef BASE_BUILD_ID_H
#define BASE_BUILD_ID_H

#include "base/reader.h"

enum {
	BUILD_ID_LIMIT = 20,
	BUILD_ID_TEXT = 2 * BUILD_ID_LIMIT + 1
};

/* Unused bytes are zero. A longer ID is cut to the 20 bytes that perf.data can hold. */
struct build_id {
	uint8_t bytes[BUILD_ID_LIMIT];
	uint32_t size; /* 0 if there is none */
};

struct build_id build_id_of(struct span bytes);

/* Looks for the GNU build ID among ELF notes. The first gives all of it, or an empty span. */
struct span build_id_find(struct reader notes);
struct build_id build_id_from_notes(struct reader notes);

/* Ignores trailing zeros, with which old versions of perf pad a short ID. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

/* Writes the ID in hexadecimal and returns TEXT. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT]);

#endif
