/* Reads CPU time, and sees to it that all of it ends up in one sample or another. */
#ifndef EVENT_POLL_METER_H
#define EVENT_POLL_METER_H

#include "event/poll/poller.h"

/* Brings `clock` up to date. False once the process is gone. */
bool meter_read_process(struct poller *poller, struct polled_process *process);

bool meter_process_exists(const struct polled_process *process);

/* Credits a thread with what it has used up to STAT, and gives that time. */
uint64_t meter_thread(struct poller *poller, struct polled_process *process,
		      struct polled_thread *thread, const struct task_stat *stat);

/* To be called when all its threads have been read. The rest was used by threads that are gone. */
void meter_after_sweep(struct poller *poller, struct polled_process *process);

/* Tells of the time that has waited too long for a sample, or that none will come for. */
void meter_write_off(struct poller *poller, struct polled_process *process);

/* Tells of all that a thread is still owed. */
void meter_settle_thread(struct poller *poller, struct polled_process *process,
			 struct polled_thread *thread);

/* The same for all of a process. If it HAS_ENDED, its parent's clock will show its time again. */
void meter_settle_process(struct poller *poller, struct polled_process *process, bool has_ended);

/* The CPU time of our own children that have ended. */
uint64_t meter_reaped(void);

#endif
