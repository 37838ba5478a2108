#include "event/poll/glimpses.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/shortage.h"
#include "event/poll/halt.h"
#include "event/process/extents.h"
#include "event/process/procfs.h"
#include "event/process/signals.h"

enum {
	SLOT_LIMIT = 32,
	SMALLEST_COPY = 8 /* which shows whether the memory is still the same */
};

enum slot_state {
	SLOT_FREE,
	SLOT_AWAITED, /* the handler owns it */
	SLOT_TAKEN
};

static struct slot {
	atomic_int state;
	uint8_t *copy;
	bool is_overdue;
	struct array extents;
	struct glimpse glimpse;
} * slots; /* SLOT_LIMIT of them, from the first stop on */

static struct slot *volatile slots_end; /* of those that were ever used */
static atomic_uint handler_runs;
static bool holds_back_suspension;

static ssize_t copy_stack(struct slot *slot)
{
	struct glimpse *glimpse = &slot->glimpse;
	const struct registers *registers = &glimpse->stop.registers;
	uint64_t sp;

	if (!registers->layout || glimpse->tracee.memory < 0)
		return 0;
	sp = registers_get(registers, registers->layout->sp);
	glimpse->is_off_map = glimpse->stack_size && !extents_hold(&slot->extents, sp);
	return pread(glimpse->tracee.memory, slot->copy,
		     extents_limit(&slot->extents, sp, MAX(glimpse->stack_size, SMALLEST_COPY)),
		     (off_t)sp);
}

static void take(struct slot *slot)
{
	struct glimpse *glimpse = &slot->glimpse;
	enum tracee_state state = tracee_look(&glimpse->tracee, &glimpse->stop);
	ssize_t size = 0;

	if (state == TRACEE_RUNS)
		return;
	if (state == TRACEE_STOPPED) {
		size = copy_stack(slot);
		if (!tracee_release(&glimpse->tracee, &glimpse->stop))
			return;
	}
	glimpse->stack = (struct span){ slot->copy, (size_t)MAX(size, 0) };
	slot->state = state == TRACEE_STOPPED ? SLOT_TAKEN : SLOT_FREE;
}

static void take_all(void)
{
	handler_runs++;
	for (struct slot *slot = slots; slot < slots_end; slot++)
		if (slot->state == SLOT_AWAITED)
			take(slot);
}

/* If Ctrl-Z suspended us now, a thread could stay stopped until `fg`. */
static void hold_back_suspension(bool hold)
{
	if (hold != holds_back_suspension)
		halt_forbid_suspension(hold);
	holds_back_suspension = hold;
}

int glimpses_ask(const struct tracee *tracee, const struct array *extents, uint32_t stack_size,
		 uint32_t worth)
{
	uint32_t runs_before = handler_runs;
	struct slot *slot;
	int cause;

	if (!slots)
		slots_end = slots = shortage_if_null(calloc(SLOT_LIMIT, sizeof(*slots)));
	slot = slots;
	while (slot < slots_end && slot->state != SLOT_FREE)
		slot++;
	if (!slots || slot == slots + SLOT_LIMIT ||
	    !(slot->copy ||
	      (slot->copy = shortage_if_null(malloc(MAX(stack_size, SMALLEST_COPY))))))
		return EAGAIN;
	slots_end = MAX(slots_end, slot + 1);
	slot->glimpse.tracee = *tracee;
	slot->glimpse.stack_size = stack_size;
	slot->glimpse.worth = worth;
	slot->is_overdue = false;
	slot->extents = *extents;
	signals_on_child(take_all);
	hold_back_suspension(true);
	/* Seizing waits for an exec, which may wait for the handler to see another thread exit. */
	cause = tracee_seize(&slot->glimpse.tracee, 0);
	if (cause)
		return cause;
	tracee_interrupt(&slot->glimpse.tracee);
	slot->state = SLOT_AWAITED;
	if (handler_runs != runs_before)
		(void)raise(SIGCHLD);
	return 0;
}

bool glimpses_awaited(uint32_t pid, uint32_t tid)
{
	for (const struct slot *slot = slots; slot < slots_end; slot++)
		if (slot->state == SLOT_AWAITED && slot->glimpse.tracee.pid == pid &&
		    (!tid || slot->glimpse.tracee.tid == tid))
			return true;
	return false;
}

void glimpses_collect(void (*see)(void *context, const struct glimpse *glimpse), void *context)
{
	bool awaited = false;

	for (struct slot *slot = slots; slot < slots_end; slot++) {
		if (slot->state == SLOT_TAKEN) {
			see(context, &slot->glimpse);
			slot->state = SLOT_FREE;
		}
		awaited |= slot->state == SLOT_AWAITED;
	}
	hold_back_suspension(awaited);
}

static bool is_ours(uint32_t tid)
{
	return procfs_status(tid, "TracerPid:") == (uint32_t)getpid();
}

/* A thread that has called exec is still ours, by its process's number, and may not have been
 * asked. */
static void look_for(struct slot *slot)
{
	struct tracee *tracee = &slot->glimpse.tracee;
	sigset_t usual;

	if (is_ours(tracee->tid))
		return;
	signals_block(&usual);
	if (slot->state == SLOT_AWAITED && tracee->tid != tracee->pid && is_ours(tracee->pid)) {
		tracee->tid = tracee->pid;
		tracee_interrupt(tracee);
		take(slot);
	} else if (slot->state == SLOT_AWAITED && !is_ours(tracee->tid)) {
		slot->state = SLOT_FREE;
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

void glimpses_tidy(void)
{
	for (struct slot *slot = slots; slot < slots_end; slot++) {
		if (slot->state == SLOT_AWAITED && slot->is_overdue)
			look_for(slot);
		slot->is_overdue = true;
	}
}

void glimpses_forget_memory(int memory)
{
	for (struct slot *slot = slots; slot < slots_end; slot++)
		if (slot->glimpse.tracee.memory == memory)
			slot->glimpse.tracee.memory = -1;
}

void glimpses_finish(void)
{
	for (struct slot *slot = slots; slot < slots_end; slot++) {
		slot->glimpse.tracee.memory = -1;
		free(slot->copy);
		slot->copy = NULL;
	}
	hold_back_suspension(false);
}
