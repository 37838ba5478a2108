/* A place in the source as perf spells it, and the points in the code that it stands for. */
#ifndef CMD_PROBE_PLACE_H
#define CMD_PROBE_PLACE_H

#include "dwarf/scopes.h"
#include "elf/binary.h"

#define NO_LINE UINT32_MAX

struct probe_place {
	const char *text; /* as the user gave it */
	const char *function, *file; /* either may be NULL */
	int32_t symbol_length; /* of the function with any clone's suffix, at the start of `text` */
	uint32_t first, last; /* lines, counted from the function's if there is one; or NO_LINE */
	bool has_lines;
	uint64_t offset; /* from the function's entry */
	bool is_return;
	char buffer[4096];
};

/* FUNC[@FILE][:LINES|+OFFSET|%return] or FILE[:LINES]; LINES is N, N-M or N+COUNT. */
bool place_parse(struct probe_place *place, const char *text);

/* Lasts only for the call that it is given to. */
struct point {
	uint64_t address;
	const struct code_scope *scope; /* the copy of the function that the line is in */
	const char *path;
	uint32_t line;
	uint32_t function_line; /* where the function that was named is defined, or 0 */
	bool is_own; /* the address stands for this line before any other */
	bool is_repeat; /* the line has begun at an earlier address */
	struct scopes *scopes; /* of its unit */
};

typedef void point_taker(void *context, const struct point *point);

/*
 * Gives the statements of the place's lines; or, if it has none, the entries of its function.
 * An address may come more than once. Fails if there is none.
 */
bool place_find(const struct probe_place *place, struct binary *binary, point_taker *take,
		void *context, struct error *error);

#endif
