/*
 * ARM's entry code sets the link register to a label and jumps, so no call precedes that return
 * address. A caller is looked up one byte early, which there is another function or none.
 */
#ifndef ELF_KERNEL_PLANTED_H
#define ELF_KERNEL_PLANTED_H

#include "elf/batch.h"

/* Runs SEARCH, but gives the byte before such a label the label's name. It takes no second pass. */
enum dso_problem planted_search(batch_search *search, const void *context, struct batch *batch);

#endif
