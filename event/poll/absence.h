/* Time off the CPU, for --off-cpu: where a thread sleeps, and how long it waits for a CPU. */
#ifndef EVENT_POLL_ABSENCE_H
#define EVENT_POLL_ABSENCE_H

#include "event/poll/tell.h"

/* To be called after each look at a thread. It was ready for READY, and USED some of that. */
void absence_note(struct poller *poller, struct polled_process *process,
		  struct polled_thread *thread, uint64_t ready, uint64_t used);

/* Tells of the time that a thread has waited for a CPU, at GLIMPSE or, if that is NULL, nowhere. */
void absence_tell_preempted(struct poller *poller, const struct polled_process *process,
			    struct polled_thread *thread, const struct glimpse *glimpse);

/* Ends the thread's sleep, if the records have it asleep. */
void absence_end(struct poller *poller, const struct polled_process *process,
		 struct polled_thread *thread);

#endif
