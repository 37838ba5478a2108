/* Errors and warnings. Each is one line that names the thing, the cause and the way out. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "base/shortage.h"

/* Why a call failed. The caller decides whether to print it and go on, or to exit. */
struct error {
	char text[640];
	enum shortage shortage; /* that the text gives the way out of */
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets the error and is false, for `return fail(...)`. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)

void error_set_shortage(struct error *error, enum shortage shortage);

#define fail_memory(error) (error_set_shortage(error, SHORTAGE_MEMORY), false)

/* Prints "prof: " and a line to stderr, with any control characters escaped. */
void warn(const char *format, ...) PRINTF_LIKE(1);

/* How many rows of a terminal the warnings so far take. */
uint32_t warned_rows(void);

void error_print(const struct error *error);

/* Fails if there has been a shortage: for what must not be done on incomplete knowledge. */
bool shortage_check(struct error *error);

/* Warns of each shortage that no message has told of. */
void warn_of_shortages(void);

#endif
