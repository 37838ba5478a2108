/* perf's names for events, both ways. */
#ifndef EVENT_NAMES_H
#define EVENT_NAMES_H

#include "base/error.h"
#include "event/recording.h"

enum {
	EVENT_NAME_LIMIT = 160
};

/* Adds the events of a comma-separated LIST, such as "cycles:u,sched:sched_switch". */
bool events_parse(struct recording *recording, const char *list, struct error *error);

/* Writes the name of the event that ATTR selects, and returns TEXT. */
const char *event_describe(const struct event_attr *attr, char text[EVENT_NAME_LIMIT]);

#endif
