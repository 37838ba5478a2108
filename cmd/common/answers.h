/* Looks up a batch of addresses in one file, and prints them in the order they were asked. */
#ifndef CMD_COMMON_ANSWERS_H
#define CMD_COMMON_ANSWERS_H

#include "base/out.h"
#include "base/strings.h"
#include "elf/binary.h"
#include "elf/go/go.h"

struct answer_style {
	bool addresses, functions, inlines, demangle, pretty, basenames;
};

/* A zeroed struct, given its first two fields, is an empty batch. */
struct answers {
	struct binary *binary;
	struct answer_style style;
	struct array questions, frames;
	struct strings strings;
	struct go_table go; /* the binary's, or empty */
	enum dwarf_trouble go_trouble;
	bool failed; /* memory ran out, or the file changed */
};

/* SHOWN is the address as -a prints it. One that is not VALID is answered as unknown. */
void answers_ask(struct answers *answers, uint64_t shown, uint64_t address, bool valid);

void answers_look_up(struct answers *answers);

/* After that: how many frames question NUMBER has, counting from 0 in the order of asking. */
uint32_t answers_depth(const struct answers *answers, uint32_t number);

/* Prints one of them, from 0 for the innermost, without its last line end. */
void answers_print_frame(const struct answers *answers, struct out *out, uint32_t number,
			 uint32_t depth);

/* True if the innermost frame has a source line. */
bool answers_have_line(const struct answers *answers, uint32_t number);

void answers_clear(struct answers *answers);

/* Looks the batch up, prints it and empties it. */
void answers_print(struct answers *answers, struct out *out);

#endif
