/* A unit's line table: a program that is run row by row, and the names of its files. */
#ifndef DWARF_LINE_H
#define DWARF_LINE_H

#include "base/arena.h"
#include "dwarf/unit.h"

struct line_row {
	uint64_t address;
	uint32_t file, line, discriminator;
	bool is_statement;
};

/* The folders or the files of a header, which are read only as far as they are asked for. */
struct line_names {
	struct reader in; /* at the first that has not been read */
	struct reader format; /* from version 5 on: what each holds */
	uint64_t count;
	struct array known;
};

/* A zeroed struct can be opened, and opened again for another unit. */
struct line_table {
	const struct unit *unit;
	struct encoding encoding;
	struct reader program;
	struct span operand_counts;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	bool starts_as_statement;
	struct line_names folders, files;
	bool found_files;
	struct array buffer;
	/* Where the program has got to: */
	struct line_row state, row, before;
	bool in_sequence, discarded;
	bool has_before; /* `before` covers the addresses up to that of `row` */
	bool at_sequence_end; /* `row` is the first address past its sequence */
};

/* False if the unit has no table that can be read. UNIT must last as long as it is used. */
bool line_open(struct line_table *table, const struct unit *unit);

/*
 * Runs on to the next row whose address is above PAST, or that starts or ends a sequence or
 * comes after a jump. Sequences of discarded code are left out. False at the end.
 */
bool line_advance(struct line_table *table, uint64_t past);

/* The whole path of a file, put together in ARENA the first time; NULL if it has none. */
char *line_file(struct line_table *table, uint64_t number, struct arena *arena);

void line_free(struct line_table *table);

#endif
