/* 32-bit ARM's unwind tables, .ARM.exidx and .ARM.extab. They hold only in a function's body. */
#ifndef ARCH_EXIDX_H
#define ARCH_EXIDX_H

#include "base/frame_rule.h"

/* Where the description of the code at ADDRESS lies, by the INDEX at START. 0 if it has none. */
uint32_t exidx_find(struct reader index, uint32_t start, uint32_t address);

/* Fills a zeroed RULE from such a description. False if it cannot be followed. */
bool exidx_rule(struct reader description, struct frame_rule *rule);

#endif
