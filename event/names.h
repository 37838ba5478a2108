/* perf's names for events, both ways. */
#ifndef EVENT_NAMES_H
#define EVENT_NAMES_H

#include <stdbool.h>

#include "event/abi.h"

enum {
	EVENT_NAME_LIMIT = 160
};

/* Sets the type and config of ATTR, if NAME is that of a counter and not of a tracepoint. */
bool event_from_name(const char *name, struct event_attr *attr);

/* Writes the name of the event that ATTR selects, and returns TEXT. */
const char *event_describe(const struct event_attr *attr, char text[EVENT_NAME_LIMIT]);

#endif
