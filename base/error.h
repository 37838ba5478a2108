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

/*
 * Code that carries on without the memory or descriptor that it asked for calls one of these with
 * the result, which they pass on. If errno shows a shortage, shortage_tell() will name it.
 */
void *shortage_if_null(void *result);
int shortage_if_negative(int result);

/* Fails if there has been a shortage: for what must not be done on incomplete knowledge. */
bool shortage_check(struct error *error);

/* Warns of a shortage, unless a message has already given the limit to raise. */
void shortage_tell(void);

#endif
