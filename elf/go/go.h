/* Names, lines and frames of Go code, from the table that no stripping takes out of a program. */
#ifndef ELF_GO_GO_H
#define ELF_GO_GO_H

#include "elf/go/table.h"
#include "elf/image.h"
#include "elf/nearest.h"

/* True if Go's linker had a part in the file. Every edition has this. */
bool go_made(const struct image *image);

/* False, with an empty TABLE, if IMAGE has none that we can read. It lasts as long as IMAGE. */
bool go_open(struct go_table *table, const struct image *image);

/* Names those addresses of a finished search that have no symbol. */
void go_name_rest(const struct image *image, struct nearest *nearest);

/*
 * Answers from DWARF, which may be NULL, and what that leaves open from TABLE, which may be empty.
 * The result is the trouble with TABLE.
 */
enum dwarf_trouble go_lookup_lines(const struct go_table *table, struct dwarf *dwarf,
				   const struct dwarf_request *request);

/* What lies above a frame of Go code. */
enum go_caller {
	GO_NOT_COVERED, /* the table does not say */
	GO_CALLER, /* what the rule gives */
	GO_RESUMED, /* the same, at an exact address, though this frame is no signal trampoline */
	GO_ANALYSE, /* only its instructions say; DWARF is wrong too */
	/* These have no rule, as the function may have changed stacks: */
	GO_ELSEWHERE,
	GO_ON_GOROUTINE, /* the thread's goroutine, which is waiting for the runtime */
	GO_ON_C_CALLER, /* the goroutine that has called C */
};

/* Fills a zeroed RULE. ADDRESS lies inside the call, if IS_RETURN. */
enum go_caller go_rule(const struct go_table *table, const struct arch *arch, uint64_t address,
		       bool is_return, struct frame_rule *rule);

#endif
