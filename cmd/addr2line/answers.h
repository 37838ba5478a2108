/* Looks up a batch of addresses in one file, and prints them in the order they were asked. */
#ifndef CMD_ADDR2LINE_ANSWERS_H
#define CMD_ADDR2LINE_ANSWERS_H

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

/* Prints the batch and empties it. */
void answers_print(struct answers *answers, struct out *out);

#endif
