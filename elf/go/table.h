/*
 * The table by which Go's runtime finds its own functions, .gopclntab, as Go writes it from 1.18
 * on. It takes bytes and opens no file.
 *
 * After a header come the names, each unit's list of files, the files' names, the series, and the
 * functions. A series gives a value for each instruction of one function: its frame's size, its
 * file, its line, or the inlined call that it belongs to.
 */
#ifndef ELF_GO_TABLE_H
#define ELF_GO_TABLE_H

#include "dwarf/lookup.h"

enum {
	GO_PIECE_LIMIT = 16
};

/* Code that an external linker has placed as a whole. The table counts as if none had moved. */
struct go_piece {
	uint64_t address;
	uint32_t start, end; /* as the table counts */
};

/* A zeroed struct is an empty table. */
struct go_table {
	struct reader names, units, files, series, functions;
	struct reader
		extras; /* the functions' other data, with their inlined calls; may be empty */
	uint32_t count; /* of functions */
	uint32_t start, end; /* of their code */
	uint8_t quantum; /* the size of the shortest instruction */
	bool is_1_20; /* or later */
	uint32_t piece_count;
	struct go_piece pieces[GO_PIECE_LIMIT];
};

enum go_flag {
	GO_FIRST_FRAME = 1,
	GO_WRITES_SP = 2, /* so its frame's size may be false */
	GO_ASSEMBLY = 4
};

struct go_function {
	const char *name;
	uint64_t address;
	uint32_t size;
	uint32_t frame_sizes, files, lines, calls; /* where each series starts; 0 without it */
	uint32_t unit; /* where its unit's list of files starts */
	uint32_t inlined; /* where its inlined calls are among the extras; UINT32_MAX without any */
	uint8_t flags;
};

/* IN starts at the header, and has the file's address size. Leaves `extras` and `pieces` empty. */
bool go_table_read(struct go_table *table, struct reader in);

/* The function that holds ADDRESS, if Go's tools made it. */
bool go_table_function(const struct go_table *table, uint64_t address,
		       struct go_function *function);

/* How far the stack pointer at ADDRESS lies below that at the entry; negative if unknown. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address);

/*
 * Writes the calls at ADDRESS, innermost first, and counts them. With a ROOM of 1 it gives only the
 * line. What it reads of series is taken off BUDGET, and it gives none once that is negative.
 */
uint32_t go_table_frames(const struct go_table *table, const struct go_function *function,
			 uint64_t address, struct dwarf_frame *frames, uint32_t room,
			 int64_t *budget);

#endif
