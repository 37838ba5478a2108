/*
 * What the harnesses share. All are in one program, and PROF_FUZZ names the one to run.
 *
 * An input is a head and then numbered parts, each after PART_MARK and its number. No part states
 * its size, so a mutation that adds or drops bytes leaves the other parts whole.
 */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/reader.h"
#include "cmd/common/command.h"

#define PART_MARK "\xf5\xa7\xc3"

/* The only absolute path that can be opened. It holds what fuzz_store() was last given. */
#define INPUT_PATH "/input"

enum {
	PART_LIMIT = 96
};

struct parts {
	struct reader head; /* the harness's choices; zeros where it is too short */
	struct span part[PART_LIMIT]; /* each in a block of its own, so that ASan sees its end */
};

typedef void harness(struct parts *input);

harness fuzz_dwarf, fuzz_cfi, fuzz_exidx, fuzz_prologue, fuzz_elf, fuzz_go, fuzz_kallsyms,
	fuzz_perf_data, fuzz_pprof, fuzz_serial, fuzz_decode, fuzz_probe, fuzz_tracepoint;

void fuzz_store(struct span contents);

/* Runs COMMAND with the words of LINE, and then LAST unless that is NULL. */
void fuzz_command(const struct command *command, const char *line, const char *last);

/* Reads all of TEXT, which may be NULL, so that ASan checks it. */
void fuzz_touch(const char *text);

/* The bytes as a string, to be freed. */
char *fuzz_string(struct span bytes);

#endif
