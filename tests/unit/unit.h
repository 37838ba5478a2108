/* What every unit test needs: cmocka, repeatable random numbers and scratch files. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* base/error.h has a fail() of its own, so this header comes before the project's. */
#undef fail

#include "base/bytes.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka does not declare that a failed check never returns, which the analyzer must know. */
#define require(condition)                       \
	do {                                     \
		if (!(condition)) {              \
			assert_null(#condition); \
			abort();                 \
		}                                \
	} while (0)

/* The same numbers follow a seed on every machine. */
void random_seed(uint64_t seed);
uint64_t random_u64(void);
uint32_t random_below(uint32_t limit);

/* The path of NAME in a folder that is removed at exit. Valid until the next call. */
const char *scratch_path(const char *name);

/* Writes a file there and gives its path. */
const char *scratch_file(const char *name, const void *data, size_t size);
const char *scratch_text(const char *name, const char *text);

/* The contents of a file, for bytes_free(). */
struct bytes file_contents(const char *path);

/* Appends the low SIZE bytes of VALUE in the given byte order. */
void put_number(struct bytes *out, uint64_t value, uint32_t size, bool big_endian);

#endif
