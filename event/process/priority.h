/* Real-time priorities. */
#ifndef EVENT_PROCESS_PRIORITY_H
#define EVENT_PROCESS_PRIORITY_H

#include <stdint.h>

#include "base/error.h"

/* Runs at this SCHED_FIFO priority from now on, which no child inherits. 0 changes nothing. */
bool priority_take(uint32_t priority, struct error *error);

/* Goes back to an ordinary one. */
void priority_give_up(void);

/* sched_setscheduler() and sched_getscheduler() for any thread. */
bool priority_set(uint32_t tid, int policy, uint32_t priority);
int priority_policy(uint32_t tid);

#endif
