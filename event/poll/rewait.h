/*
 * A traced thread is woken even by signals that it ignores. Its wait is then made again, which
 * starts any timeout over. So the timeout is kept here, and the wait is ended when it is due.
 */
#ifndef EVENT_POLL_REWAIT_H
#define EVENT_POLL_REWAIT_H

#include "event/poll/tracee.h"

/* One thread's wait. A zeroed struct is none. */
struct rewait {
	const struct call *call;
	uint64_t since; /* it was first interrupted */
	uint64_t due; /* when it must be interrupted to end it; 0 for never */
	uint32_t sleeps; /* the thread's count of them at the last stop */
};

/* Takes back what a needless STOP did to a wait. False if the thread is going to see EINTR. */
bool rewait_mend(struct rewait *rewait, const struct tracee *tracee, const struct stop *stop);

/* Interrupts the thread if its wait is overdue at NOW. */
void rewait_check(struct rewait *rewait, struct tracee *tracee, uint64_t now);

/* Argument 0 to 3 of the call that a stop has interrupted. */
uint64_t rewait_argument(const struct registers *registers, uint32_t index);

#endif
