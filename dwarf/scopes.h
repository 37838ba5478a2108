/* The code of one unit as a tree: its functions, and the calls that are inlined in them. */
#ifndef DWARF_SCOPES_H
#define DWARF_SCOPES_H

#include "dwarf/die.h"
#include "dwarf/line.h"
#include "dwarf/ranges.h"

struct code_scope {
	struct die die;
	struct die origin; /* the entry to ask for its name and declaration */
	struct code_scope *parent; /* NULL for a function */
	struct code_scope *around; /* the same, but a nested function has one too */
	struct code_scope *next; /* in the unit's order, so after its parent */
	uint64_t entry; /* the address at which it is entered */
	uint32_t call_file, call_line;
	int32_t depth; /* of its entry */
	bool is_wanted; /* it is a copy of a function that was sought */
};

/* A zeroed struct can be opened, and opened again for another unit. */
struct scopes {
	struct unit *skeleton; /* the unit that has the line table */
	struct unit *unit; /* the one that has the entries */
	struct code_scope *first;
	uint32_t count;
	struct line_table lines, other_lines;
	bool has_lines;
	struct arena arena; /* lasts until the next unit */
};

/* Pins the unit, and finds its other half if it is split. */
void scopes_open(struct scopes *scopes, struct unit *unit);

/* Reads the tree. Code that the linker discarded is left out. */
void scopes_read(struct scopes *scopes);

/* The unit's line table, opened the first time. */
struct line_table *scopes_lines(struct scopes *scopes);

/* dwarf_spend() for going through TEXT, which any number of entries or rows may share. */
bool scopes_afford(const struct scopes *scopes, const char *text);

/* The tidy path of a file of that table; NULL if there is none. */
const char *scopes_file(struct scopes *scopes, uint64_t number);

/* The tidy path of the file in which SCOPE's function is defined, or "". */
const char *scope_file(struct scopes *scopes, const struct code_scope *scope);

/* The function that SCOPE is, or is inlined in. */
const struct code_scope *scope_function(const struct code_scope *scope);

/* Starts on the addresses of the entry that WALK has just stopped at, and reads its attributes. */
void scope_ranges(struct ranges *ranges, struct walk *walk);

/* True if those include ADDRESS. */
bool scope_holds(struct walk *walk, uint64_t address);

/* Unpins the unit. */
void scopes_close(struct scopes *scopes);
void scopes_free(struct scopes *scopes);

#endif
