/* The signals that end a capture, and waiting for them without a race. */
#ifndef EVENT_PROCESS_SIGNALS_H
#define EVENT_PROCESS_SIGNALS_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Catches SIGINT, SIGTERM, SIGHUP and SIGCHLD. Call it after the command has been forked. If we
 * have not waited in the 5 s after a request to stop, our output is stuck, and the next ends us.
 */
void signals_catch(void);

/* Has the handler of SIGCHLD call HOOK from now on. */
void signals_on_child(void (*hook)(void));

/* Stops ignoring what signals_catch() ignores, so that another command does not inherit that. */
void signals_restore(void);

/* Holds back every signal, and gives the mask to put back. */
void signals_block(sigset_t *usual);

/* Waits until a descriptor is ready, a signal comes or TIMEOUT nanoseconds pass. */
void signals_wait(struct pollfd *fds, uint32_t count, uint64_t timeout);

/* The signal that asked us to stop, or 0. */
int signals_stop_request(void);

/*
 * Marks the end of the capture. Signals in the next second are taken for echoes of the one that
 * ended it; a later one ends the program, so that a long report can be interrupted.
 */
void signals_finish(void);

#endif
