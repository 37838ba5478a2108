/* Errors and warnings. Each is one line that names the thing, the cause and the way out. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#include "base/macros.h"

/* Why a call failed. The caller decides whether to print it and go on, or to exit. */
struct error {
	char text[640];
};

void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Sets the error and is false, for `return fail(...)`. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)

#define OUT_OF_MEMORY "out of memory; raise `ulimit -d` or free some"
#define fail_memory(error) fail(error, OUT_OF_MEMORY)

/* Prints "prof: " and a line to stderr, with any control characters escaped. */
void warn(const char *format, ...) PRINTF_LIKE(1);

#endif
