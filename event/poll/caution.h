/* Whether a running thread is stopped for a sample, and the stop itself. */
#ifndef EVENT_POLL_CAUTION_H
#define EVENT_POLL_CAUTION_H

#include "event/poll/poller.h"

/* How often it may be stopped when it is found running, out of CERTAIN. */
uint32_t caution_chance(const struct poller *poller, const struct polled_process *process,
			const struct polled_thread *thread);

/* Asks for a glimpse of a running thread, or does not. The look stands for WORTH of CPU time. */
void caution_try_stop(struct poller *poller, struct polled_process *process,
		      struct polled_thread *thread, uint32_t worth);

/* Warns if a thread that has run outranks us. On one CPU, we never find such a thread running. */
void caution_note_rank(struct poller *poller, struct polled_process *process,
		       const struct polled_thread *thread);

#endif
