/* The source for kernels without perf_event: it reads /proc, and stops running threads briefly. */
#ifndef EVENT_POLL_SAMPLER_H
#define EVENT_POLL_SAMPLER_H

#include "event/source.h"

extern const struct sampler sampler_poll;

/* The kernel's tick in Hz if it has no finer timers, else 0. */
uint32_t poll_coarse_tick(void);

#endif
