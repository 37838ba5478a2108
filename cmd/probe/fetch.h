/* From an argument such as "sk->sk_state" to the kernel's words for it, "+18(%di):x8". */
#ifndef CMD_PROBE_FETCH_H
#define CMD_PROBE_FETCH_H

#include "cmd/probe/place.h"
#include "dwarf/variables.h"

enum {
	WORD_LIMIT = 256, /* of an argument as the user gives it */
	FETCH_LIMIT = 64 /* as the kernel takes it, with a NUL */
};

/* An address in a function, with what its variables' locations count from. */
struct site {
	struct binary *binary;
	const struct code_scope *scope;
	uint64_t address;
	struct location frame; /* LOCATION_RELATIVE, if the frame base is known */
	bool frame_is_cfa;
	bool in_kernel, is_return;
};

/* Sets the rest from the binary and the point. Moves past a prologue that stores the parameters. */
void site_settle(struct site *site, const struct point *point);

/* True for a parameter whose place in the frame has yet to be filled. */
bool site_is_early(const struct site *site, const struct variable *variable);

/* The variable that NAME means there: a local one, or else one of the file. */
bool site_find(const struct site *site, const char *name, struct variable *variable);

/* The function's own parameter NAME, even where a local variable hides it. */
bool site_find_parameter(const struct site *site, const char *name, struct variable *variable);

/* Where ADDRESS lies in the file; 0 if nowhere. */
uint64_t file_offset_of(const struct binary *binary, uint64_t address);

/*
 * PATH is what follows the variable's name: members and indexes, then perhaps ":TYPE".
 * Gives NULL, or why it cannot be fetched, as the rest of a sentence.
 */
const char *fetch_write(const struct site *site, const struct variable *variable, const char *path,
			char text[FETCH_LIMIT]);

#endif
