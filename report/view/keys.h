/* The table of sort keys. A row says what its key needs, what it tells apart, and how it looks. */
#ifndef REPORT_VIEW_KEYS_H
#define REPORT_VIEW_KEYS_H

#include "report/view/label.h"

/* The keys that code outside the table asks for by name. Other rows follow these. */
enum key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_DSO,
	KEY_SYM,
	KEY_SRCLINE,
	KEY_SRCFILE,
	KEY_CONTEXT,
};

enum {
	KEY_LIMIT = 32, /* a set of keys is a uint32_t */
	MEMBER_LIMIT = 4 /* of one key */
};

/* What a view sorts by. */
struct sort_keys {
	uint8_t order[KEY_LIMIT]; /* of the columns */
	uint8_t count;
	uint32_t set; /* a bit for each */
};

/* One row of a report, as a key sees it. */
struct key_cell {
	const struct profile *profile;
	const struct context *context;
	struct label label;
	uint32_t keys; /* all that the view has */
	bool full_paths; /* of source files */
};

/* Where a cell goes as text. */
struct cell_text {
	struct out *out;
	struct escaping escaping; /* what must not appear in a name */
	bool is_separated; /* the columns are not aligned, but for a program or a spreadsheet */
	uint64_t end; /* what the total of `out` should stay within; 0 for no limit */
};

enum member_type {
	MEMBER_END,
	MEMBER_TEXT, /* NULL if unknown */
	MEMBER_NUMBER, /* UINT32_MAX if unknown */
	MEMBER_FLAG,
	MEMBER_FUNCTION /* the cell's label */
};

/* A named value of a cell, for a format that programs read. */
struct member {
	const char *name;
	enum member_type type;
	const char *text;
	uint32_t number;
};

/* A cell's members, up to the first of type MEMBER_END. */
struct members {
	struct member at[MEMBER_LIMIT];
};

/* What code a key gives rows of its own. */
enum split {
	SPLIT_OBJECTS = 1,
	SPLIT_FUNCTIONS = 2,
	SPLIT_UNPLACED = 4 /* functions, but only where the key has no `place` */
};

struct sort_key {
	const char *name, *alias; /* for -s; the second may be NULL */

	/* What it needs. */
	uint32_t detail; /* DETAIL_ flags */
	uint32_t implies; /* earlier keys whose values it shows too, as a set */

	/* A key for whose samples they are. Rows of equal weight are ordered by these, in turn. */
	uint8_t field; /* the offset of a uint32_t in struct context, or 0 */
	bool is_string; /* that field is ordered as one */
	/*
	 * Not NULL if a pprof file has the field, as a numeric label with the key's name, only when
	 * the key was asked for. It is the error for a file that lacks the label.
	 */
	const char *if_not_saved;

	/* A key for the code. Of those with a `place`, the first in the table sets label.where. */
	uint32_t split; /* SPLIT_ flags */
	uint32_t (*place)(const struct profile *profile, struct step step);

	/* As a column. A rare long name pushes its own row to the right, not the whole column. */
	const char *title;
	uint8_t widest;
	uint8_t fixed_width; /* in `top`, if that is not `widest` */
	void (*write)(const struct cell_text *text, const struct key_cell *cell);

	/* As members of an object, in the table's order but for a key that `leads`. */
	bool leads;
	struct members (*describe)(const struct key_cell *cell);
};

extern const struct sort_key key_table[];
extern const uint32_t key_count;

/* Writes a function as label_write() does, but shortened to end before a SUFFIX that is to come. */
void cell_write_function(const struct cell_text *text, const struct profile *profile,
			 struct label label, const char *suffix);

/* The keys as the help shows them. */
extern const char key_help[];

/* The index of the key with this name or alias, in any letter case; -1 if there is none. */
int32_t key_find(const char *name);

/* Appends KEY, unless it is there. */
void keys_add(struct sort_keys *keys, uint32_t key);

/* What a SET of keys needs looked up, as DETAIL_ flags. */
uint32_t keys_detail(uint32_t set);

/* SET and the keys that it implies. */
uint32_t keys_implied(uint32_t set);

/* Copies the fields that a SET of keys shows. */
void keys_copy_fields(uint32_t set, struct context *to, const struct context *from);

int keys_compare_contexts(const struct profile *profile, const struct context *a,
			  const struct context *b);

HOT_INLINE uint32_t key_get(const struct sort_key *key, const struct context *context)
{
	return *(const uint32_t *)((const char *)context + key->field);
}

HOT_INLINE void key_set(const struct sort_key *key, struct context *context, uint32_t value)
{
	*(uint32_t *)((char *)context + key->field) = value;
}

#endif
