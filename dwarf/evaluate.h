/* Runs the DWARF expressions that call frame information may hold. */
#ifndef DWARF_EVALUATE_H
#define DWARF_EVALUATE_H

#include "base/reader.h"

struct machine {
	/* Each is false if the value is not known. */
	bool (*read_register)(void *context, uint64_t number, uint64_t *value);
	bool (*read_memory)(void *context, uint64_t address, uint64_t *value);
	void *context;
};

/* The stack starts with *VALUE on it, which is then replaced by the result. */
bool dwarf_evaluate(struct reader code, const struct machine *machine, uint64_t *value);

#endif
