/* The source that takes its records from perf_event's rings. */
#ifndef EVENT_PERF_SAMPLER_H
#define EVENT_PERF_SAMPLER_H

#include "event/source.h"

extern const struct sampler sampler_perf;

/* NULL if events can be opened at all. Otherwise says, in a few words, what stands in the way. */
const char *perf_obstacle(open_call *open);

#endif
