/* Our own real-time priority. */
#ifndef EVENT_PROCESS_PRIORITY_H
#define EVENT_PROCESS_PRIORITY_H

#include <stdint.h>

#include "base/error.h"

/* Runs at this SCHED_FIFO priority from now on, which no child inherits. 0 changes nothing. */
bool priority_take(uint32_t priority, struct error *error);

/* Goes back to an ordinary one. */
void priority_give_up(void);

#endif
