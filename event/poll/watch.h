/*
 * Staying attached to a process until a signal is about to kill it. Every other signal is passed
 * on. If we end, in whatever way, the kernel lets all threads go.
 */
#ifndef EVENT_POLL_WATCH_H
#define EVENT_POLL_WATCH_H

#include "event/poll/rewait.h"
#include "event/process/workload.h"

struct watched {
	struct tracee tracee;
	struct rewait rewait;
	uint8_t stops_to_resume; /* after a job stop, whose EINTR is the kernel's own doing */
};

struct watch {
	struct tracee process; /* what its threads have in common */
	struct workload *workload;
	struct array threads; /* of struct watched */
	uint32_t own_rank; /* as in struct task_stat */
	uint64_t asked_to_end; /* when we were */
	bool has_ended_command, warned_of_rank, warned_of_waking;

	struct tracee victim; /* the thread that has the fatal signal */
	struct stop fatal;
};

/* The caller has set the first, second and fourth member. watch_free() is due even on failure. */
bool watch_attach(struct watch *watch, struct error *error);

/* True if there is a victim, which stays stopped. False once the process, or we, should end. */
bool watch_wait(struct watch *watch);

/* Stops the other threads too, as far as they respond. */
void watch_freeze(struct watch *watch);

/* False unless the thread is stopped. */
bool watch_look(const struct watch *watch, uint32_t tid, struct stop *stop);

/* Delivers the victim's signal before any other thread can run again. */
void watch_let_die(struct watch *watch);

void watch_free(struct watch *watch);

#endif
