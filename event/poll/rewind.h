/*
 * ARM and RISC-V kernels have decided against restarting a call by the time of a stop, so we must
 * move the pc back and restore the first argument ourselves. But a stop at the end of a signal
 * handler shows the very registers of the wait that the signal ended, while the kernel's copy of
 * the first argument is by then that of sigreturn. The handler's frame is no sign: it may lie on
 * another stack, and it stays in place through later waits. So a call is made again only on proof
 * that no handler has returned to it.
 */
#ifndef EVENT_POLL_REWIND_H
#define EVENT_POLL_REWIND_H

#include "event/poll/tracee.h"

/* Gets that proof if it is needed and the thread, which must be attached, is asleep. */
void rewind_note_sleep(struct tracee *tracee);

/* Gives it up if the handler that is about to run at STOP can return to a wait. */
void rewind_note_handler(struct tracee *tracee, const struct stop *stop);

/* True if no handler has ended the stop's wait, or is about to run. */
bool rewind_is_safe(const struct tracee *tracee, const struct stop *stop);

/* That of the thread's latest call. False if it cannot be known. */
bool rewind_first_argument(const struct tracee *tracee, const struct stop *stop, uint64_t *value);

#endif
