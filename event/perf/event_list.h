/* The events that -e names. */
#ifndef EVENT_PERF_EVENT_LIST_H
#define EVENT_PERF_EVENT_LIST_H

#include "base/error.h"
#include "event/recording.h"

/* Adds the events of a comma-separated LIST, such as "cycles:u,sched:sched_switch". */
bool events_parse(struct recording *recording, const char *list, struct error *error);

#endif
