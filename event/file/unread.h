/* What perf can record and we pass over, so that the user is told. A set has a bit for each kind.
 */
#ifndef EVENT_FILE_UNREAD_H
#define EVENT_FILE_UNREAD_H

#include "event/abi.h"

uint32_t unread_in_samples(const struct event_attr *attr);
uint32_t unread_in_record(uint32_t type);
uint32_t unread_in_feature(uint64_t feature);

/* Names the kinds in SET, if there are any. NAME is the file's. */
void unread_warn(const char *name, uint32_t set);

#endif
