/* Finds the places in code that the lines of a kernel's log name, and what they say of the boot. */
#ifndef CMD_DECODE_LOG_H
#define CMD_DECODE_LOG_H

#include "base/arena.h"
#include "base/array.h"
#include "base/build_id.h"

enum {
	SHIFT_UNIT = 4096 /* KASLR moves a kernel by a multiple of this */
};

enum address_kind {
	ADDRESS_EXACT,
	ADDRESS_RETURN,
	ADDRESS_FRAME, /* of a trace: a return address, unless it repeats the pc */
	ADDRESS_UNSURE, /* a return address if the instruction before it is a call */
};

/* A user program's mapping, as in "app[1139,55d0c0001000+1000]". */
struct log_mapping {
	const char *name; /* NULL if there is none */
	uint64_t start, size;
	uint64_t pc_offset; /* in the file; 0 before Linux 6.10 */
};

/* One place: "name+0x1c/0x80 [module]", a bare address, or an address in a mapping. */
struct site {
	const char *symbol, *module; /* or NULL */
	uint64_t offset, size;
	uint64_t address; /* 0 if the log has only the name */
	struct build_id module_id;
	struct log_mapping mapping;
	const char *code; /* a program's instructions around it, as the log has them; or NULL */
	enum address_kind kind;
	bool is_register;
	uint32_t line_end; /* the caller's number for its line */
	uint32_t report; /* the same for the sites of one oops, warning or segfault */
};

/* What is known of the kernel that wrote the lines. Empty text is unknown. */
struct boot {
	char banner[320]; /* "Linux version ..." */
	char release[65];
	char number[32]; /* of the build: " #1" */
	struct build_id id;
	uint64_t shift; /* by KASLR */
	uint64_t seconds; /* of the last timestamp */
	bool knows_shift;
	bool has_trace;
	bool has_ended;
	bool is_other_build; /* than the vmlinux at hand */
};

/* A zeroed struct is ready. */
struct log {
	struct array sites;
	struct arena arena; /* for their text */
	struct boot boot;
	struct log_mapping mapping; /* that the next lines' registers may lie in */
	uint32_t mapping_lines; /* how many more of them */
	uint32_t report;
	bool in_trace, at_first_frame;
	bool after_exception; /* so the next frame was interrupted, and made no call */
	bool failed; /* memory ran out */
};

/* True if LINE belongs to a later boot than those before it. */
bool log_starts_boot(const struct log *log, const char *line);

void log_read_line(struct log *log, const char *line, uint32_t line_end);

/* Forgets the sites, but not the boot. */
void log_clear(struct log *log);

#endif
