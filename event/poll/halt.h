/* Stopping one thread for one look. The handler of SIGCHLD must be in place. */
#ifndef EVENT_POLL_HALT_H
#define EVENT_POLL_HALT_H

#include "event/poll/tracee.h"
#include "event/process/procfs.h"

/*
 * Gives 0 if the thread has stopped, and halt_end() is then due. Else an errno, which is
 * ETIMEDOUT if it went into state D or got no CPU: it is then let go as soon as it does stop.
 */
int halt_begin(struct tracee *tracee, struct stop *stop);

void halt_end(const struct tracee *tracee, const struct stop *stop);

/* Waits for a thread that was interrupted at the time BEGAN, unless it is stuck. */
enum tracee_state halt_await(struct tracee *tracee, struct stop *stop, uint64_t began);

/* Why the thread could not be traced or read, from the errno CAUSE. TID may be 0. */
const char *halt_explain(uint32_t tid, int cause);

/* Holds back Ctrl-Z and its kin, or lets them through: while we are suspended, a stop would last.
 */
void halt_forbid_suspension(bool forbid);

#endif
