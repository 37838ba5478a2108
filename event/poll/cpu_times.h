/* The part of whole CPUs' time that belongs to no thread that we know, from /proc/stat. */
#ifndef EVENT_POLL_CPU_TIMES_H
#define EVENT_POLL_CPU_TIMES_H

#include "event/poll/poller.h"

/* Tells of idle time, interrupts and unseen tasks since the last call. */
void cpu_times_update(struct poller *poller);

#endif
