#include "event/poll/tracee.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "event/poll/rewind.h"

/* Not every CPU's headers have these two. */
enum {
	GET_REGISTERS = 12,
	SET_REGISTERS = 13
};

static bool request(int what, const struct tracee *tracee, uintptr_t address, uintptr_t data)
{
	return !ptrace(what, (pid_t)tracee->tid, address, data);
}

int tracee_seize(struct tracee *tracee, uint32_t options)
{
	tracee->proven_sp = 0;
	return request(PTRACE_SEIZE, tracee, 0, options) ? 0 : errno;
}

void tracee_interrupt(struct tracee *tracee)
{
	rewind_note_sleep(tracee);
	request(PTRACE_INTERRUPT, tracee, 0, 0);
}

static void read_registers(const struct tracee *tracee, struct registers *registers)
{
	const struct register_layout *usual = registers_layout(tracee->kernel, 0);
	struct iovec room = { registers->wide, sizeof(registers->wide) };

	registers->layout = NULL;
	if (usual && usual->has_no_regset) {
		if (request(GET_REGISTERS, tracee, 0, (uintptr_t)registers->wide))
			registers->layout = usual;
	} else if (request(PTRACE_GETREGSET, tracee, NT_PRSTATUS, (uintptr_t)&room)) {
		registers->layout = registers_layout(tracee->kernel, room.iov_len);
	}
}

static bool read_stop(const struct tracee *tracee, struct stop *stop)
{
	bool is_event;

	if (!request(PTRACE_GETSIGINFO, tracee, 0, (uintptr_t)&stop->info))
		return false;
	is_event = stop->info.si_code >> 8 > 0;
	stop->signal = is_event ? 0 : stop->info.si_signo;
	stop->is_job_stop = is_event && stop->info.si_signo != SIGTRAP;
	read_registers(tracee, &stop->registers);
	stop->entry = stop->registers.layout ? entry_of(&stop->registers, tracee->memory)
					     : (struct entry){ 0 };
	return true;
}

enum tracee_state tracee_look(struct tracee *tracee, struct stop *stop)
{
	int status = 0;
	pid_t changed;

	if (read_stop(tracee, stop))
		return TRACEE_STOPPED;
	if (tracee->is_our_child && tracee->tid == tracee->pid)
		return TRACEE_RUNS;
	/* Until we have seen it exit, its parent cannot, and another thread's exec waits. */
	changed = waitpid((pid_t)tracee->tid, &status, WNOHANG | __WALL);
	if (!changed)
		return TRACEE_RUNS;
	if (changed > 0)
		return WIFSTOPPED(status) && read_stop(tracee, stop) ? TRACEE_STOPPED
		       : WIFSTOPPED(status)			     ? TRACEE_RUNS
								     : TRACEE_GONE;
	if (tracee->tid == tracee->pid)
		return TRACEE_GONE;
	tracee->tid = tracee->pid;
	return tracee_look(tracee, stop);
}

bool tracee_write(const struct tracee *tracee, struct registers *registers, uint32_t slots)
{
	struct iovec first = { registers->wide, (size_t)slots * registers->layout->slot_size };

	if (registers->layout->has_no_regset)
		return request(SET_REGISTERS, tracee, 0, (uintptr_t)registers->wide);
	return request(PTRACE_SETREGSET, tracee, NT_PRSTATUS, (uintptr_t)&first);
}

bool tracee_restart_wait(const struct tracee *tracee, const struct stop *stop)
{
	struct registers changed = stop->registers;
	uint64_t first_argument = 0;
	uint32_t slots;

	if (stop->is_job_stop || !entry_is_interrupted_wait(&stop->entry))
		return false;
	if (changed.layout->sign == SIGN_CODE &&
	    !(rewind_is_safe(tracee, stop) && rewind_first_argument(tracee, stop, &first_argument)))
		return false;
	slots = entry_restart(&stop->entry, &changed, first_argument);
	return slots && tracee_write(tracee, &changed, slots);
}

void tracee_resume(const struct tracee *tracee, const struct stop *stop)
{
	request(stop->is_job_stop ? PTRACE_LISTEN : PTRACE_CONT, tracee, 0,
		(uintptr_t)stop->signal);
}

uint32_t tracee_new_thread(const struct tracee *tracee)
{
	unsigned long tid = 0;

	request(PTRACE_GETEVENTMSG, tracee, 0, (uintptr_t)&tid);
	return (uint32_t)tid;
}

bool tracee_release(const struct tracee *tracee, const struct stop *stop)
{
	tracee_restart_wait(tracee, stop);
	/* This fails only if the thread has just been killed. */
	return request(PTRACE_DETACH, tracee, 0, (uintptr_t)stop->signal) ||
	       (tracee->is_our_child && tracee->tid == tracee->pid) ||
	       waitpid((pid_t)tracee->tid, NULL, WNOHANG | __WALL);
}
