/*
 * Where a process's stacks can lie. A copy of one must end with its mapping, as the next may be a
 * device's, and reading that could act.
 */
#ifndef EVENT_PROCESS_EXTENTS_H
#define EVENT_PROCESS_EXTENTS_H

#include "event/record.h"

/* Mappings must come in the order of their addresses. */
void extents_add(struct array *extents, const struct mapping *mapping);

bool extents_hold(const struct array *extents, uint64_t sp);

/* How many of SIZE bytes may be read from SP up. Outside every extent, the rest of its page. */
uint32_t extents_limit(const struct array *extents, uint64_t sp, uint32_t size);

#endif
