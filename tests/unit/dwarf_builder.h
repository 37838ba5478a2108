/*
 * Writes the DWARF of an imaginary program. Unit N holds UNIT_CODE bytes from CODE_START +
 * N * UNIT_CODE, all in the function "fN" of /src/uN.c. Each byte has a line of its own, counted
 * from 1. The odd bytes below INLINED_END belong to "iM", which is declared in the unit M before
 * (or in unit 0 itself) and called at CALL_LINE.
 */
#ifndef TESTS_UNIT_DWARF_BUILDER_H
#define TESTS_UNIT_DWARF_BUILDER_H

#include "base/bytes.h"
#include "dwarf/file.h"

enum {
	CODE_START = 0x1000,
	UNIT_CODE = 16,
	INLINED_END = 8,
	CALL_LINE = 77
};

struct built {
	/* Set by the caller; the rest starts as zeros. */
	uint32_t units, version, address_size, offset_size;
	uint64_t listed; /* a bit for each unit that .debug_aranges has */
	struct dwarf_file file; /* but for `big_endian` */
	struct bytes sections[DEBUG_SECTION_COUNT];
	uint64_t bytes_read[DEBUG_SECTION_COUNT];
};

/* Each read is copied to a buffer of just its size, so that the sanitiser sees any misuse. */
void built_write(struct built *built);
void built_free(struct built *built);

#endif
