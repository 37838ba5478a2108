/* The source that takes its records from perf_event's rings. */
#ifndef EVENT_PERF_SAMPLER_H
#define EVENT_PERF_SAMPLER_H

#include "event/source.h"

extern const struct sampler sampler_perf;

#endif
