/* Reads a command's options into structs, by tables. Wrong usage ends the program here. */
#ifndef CMD_COMMON_OPTIONS_H
#define CMD_COMMON_OPTIONS_H

#include <stdint.h>

#include "cmd/common/command.h"

/* Stores TEXT's meaning in FIELD. Gives NULL, or what was expected in its place. */
typedef const char *flag_parser(const char *text, void *field);

enum flag_value {
	NO_VALUE,
	VALUE,
	ATTACHED_VALUE, /* optional, and only after "=" */
	OPTIONAL_VALUE, /* that, or the next word unless it is an option */
};

struct flag {
	const char *name; /* NULL ends a table; "" for a flag that has only a letter */
	flag_parser *parse;
	uint16_t offset; /* of its field */
	char letter;
	uint8_t value;
};

#define FLAG(letter, name, value, parse, type, member)             \
	{                                                          \
		name, parse, offsetof(type, member), letter, value \
	}

/* Where two groups have the same name or letter, the earlier one has it. */
struct flag_group {
	const struct flag *flags; /* NULL ends a list */
	void *fields;
};

enum word_order {
	OPTIONS_FIRST, /* the first word that is no option ends them */
	ANY_ORDER
};

/* Gives the words that are not options, up to a NULL. Handles --help. */
char **options_parse(const struct command *command, int argc, char **argv,
		     const struct flag_group *groups, enum word_order order);

/* Says what is wrong and where help is, and exits with STATUS_USAGE. */
_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* Writes the PARTS, up to a NULL, to stdout and exits. */
_Noreturn void print_and_exit(const char *const *parts);

_Noreturn void print_version(void);

flag_parser flag_true, flag_false; /* bool */
flag_parser flag_ignored;
flag_parser flag_text; /* const char *, not empty */
flag_parser flag_separator; /* the same, and short */
flag_parser flag_list; /* the same, but repeats add to it */
flag_parser flag_ranges; /* the same, and like "0,2-5" */
flag_parser flag_positive; /* uint64_t, like all that follow */
flag_parser flag_size; /* with K, M or G */
flag_parser flag_seconds; /* to nanoseconds */
flag_parser flag_milliseconds; /* to nanoseconds */

/* The index of WORD among the comma-separated NAMES, in any letter case; -1 if it is not there. */
int32_t word_index(const char *names, const char *word);

#endif
