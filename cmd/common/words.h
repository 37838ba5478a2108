/* Tables of the words that an option's value may be made of. */
#ifndef CMD_COMMON_WORDS_H
#define CMD_COMMON_WORDS_H

#include <stdbool.h>
#include <stdint.h>

struct word {
	const char *name; /* NULL ends a table */
	uint32_t value;
};

/* The row for NAME, in any letter case; NULL if there is none. */
const struct word *word_find(const struct word *table, const char *name);

/* What a wrong word should have been, put together from a table. A zeroed struct is empty. */
struct choices {
	char text[192];
};

/* Appends BEFORE and NAME, as far as they fit. */
void choices_add(struct choices *choices, const char *before, const char *name);

#endif
