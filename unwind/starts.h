/* Finds the functions of addresses that have no symbol, by unwind tables or else by their code. */
#ifndef UNWIND_STARTS_H
#define UNWIND_STARTS_H

#include "elf/batch.h"

/* QUERIES are of one DSO. An answer has a start and no name. */
void starts_find(const struct dsos *dsos, struct queries queries);

#endif
