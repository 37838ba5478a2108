/* One tick of polling: which threads are looked at, and what is made of each. */
#ifndef EVENT_POLL_VISIT_H
#define EVENT_POLL_VISIT_H

#include "event/poll/poller.h"

enum reach {
	REACH_BUSY, /* the processes that have been using a CPU */
	REACH_PROCESSES,
	REACH_THREADS /* every one of every process that has run */
};

void visit_all(struct poller *poller, enum reach reach);

/* Makes samples of the stops that have come about. */
void visit_collect(struct poller *poller);

/* Tells of all the time that is still owed. */
void visit_finish(struct poller *poller);

#endif
