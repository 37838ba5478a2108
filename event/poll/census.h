/* Which processes and threads are polled. New ones are found by the numbers that were given out. */
#ifndef EVENT_POLL_CENSUS_H
#define EVENT_POLL_CENSUS_H

#include "event/poll/poller.h"

/* Takes in the scope as it is now. False without memory. */
bool census_begin(struct poller *poller);

/* Adds the processes that have been started in the scope since the last call. */
void census_find_processes(struct poller *poller);

/* Adds the process's new threads, if the scope takes those in. */
void census_find_threads(struct poller *poller, struct polled_process *process);

/* Each is NULL if there is none. */
struct polled_process *census_process(const struct poller *poller, uint32_t pid);
struct polled_thread *census_thread(const struct polled_process *process, uint32_t tid);

/* Those that follow move up. */
void census_remove_thread(struct poller *poller, struct polled_process *process, uint32_t index);
void census_remove_process(struct poller *poller, uint32_t index);

#endif
