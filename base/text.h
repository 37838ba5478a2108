/* Pieces of NUL-terminated text: numbers, words, lists and paths. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* If *TEXT starts with PREFIX, moves it past that. */
bool skip_prefix(const char **text, const char *prefix);

const char *skip_blanks(const char *text);

/* The part of PATH after its last slash. */
const char *base_name(const char *path);

/* True if PATTERN has any of the shell's wildcards: *, ? and [a-z] or [!a-z]. */
bool is_glob(const char *pattern);

/* musl's fnmatch() would bring in its tables of Unicode. */
bool glob_matches(const char *pattern, const char *text);

/* Reads digits and moves *TEXT past them. False if there are none or they overflow. */
bool scan_decimal(const char **text, uint64_t *value);

/* The same for hexadecimal digits of either case, with or without 0x. */
bool scan_hex(const char **text, uint64_t *value);

/* The same for a number with a fraction, multiplied by SCALE, a power of ten. */
bool scan_scaled(const char **text, uint64_t scale, uint64_t *value);

/* True if all of TEXT is a decimal number. */
bool parse_decimal(const char *text, uint64_t *value);

/* Copies the next item of a comma-separated list to ITEM, trimmed. False at the list's end. */
bool list_next(const char **list, char *item, size_t size);

/* Copies what *TEXT starts with, up to a blank, and moves past it. False if it does not fit. */
bool word_next(const char **text, char *word, size_t size);

/* True if NAME is in a comma-separated list. NAME may hold commas, as C++ names do. */
bool list_has(const char *list, const char *name);

/* True if NUMBER is in a list such as "0,2-5". */
bool ranges_have(const char *list, uint64_t number);

/* Reads the next "N" or "N-M" of such a list. False at its end or at anything else. */
bool ranges_next(const char **list, uint64_t *first, uint64_t *last);

/* True if all of LIST is such a list, and it is not empty. */
bool ranges_valid(const char *list);

/* snprintf() that is false if the text was cut to fit. */
bool text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

#endif
