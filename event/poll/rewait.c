#include "event/poll/rewait.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/poll/rewind.h"
#include "event/process/procfs.h"

#define FOR_EVER UINT64_MAX
#define UNKNOWN (UINT64_MAX - 1)

/* A wait whose timeout we cannot learn gets its EINTR after so long. */
#define BLIND_LIMIT NS_PER_SECOND

uint64_t rewait_argument(const struct registers *registers, uint32_t index)
{
	/* Where the result or its flag takes an argument's place, these are the kernel's copies. */
	static const uint8_t slots[CALL_NUMBERINGS][4] = {
		[CALLS_X86_64] = { 14, 13, 12, 7 }, [CALLS_I386] = { 0, 1, 2, 3 },
		[CALLS_ARM] = { 17, 1, 2, 3 },	    [CALLS_MIPS] = { 4, 5, 6, 26 },
		[CALLS_POWERPC] = { 34, 4, 5, 6 },
	};
	const struct register_layout *layout = registers->layout;

	return registers_get(registers, layout->numbering == CALLS_GENERIC
						? layout->result + index
						: slots[layout->numbering][index]);
}

static uint64_t in_nanoseconds(uint64_t seconds, uint64_t rest)
{
	return seconds > INT32_MAX ? FOR_EVER : seconds * NS_PER_SECOND + (uint32_t)rest;
}

static uint64_t read_timespec(int memory, uint64_t address, bool is_wide)
{
	union {
		uint32_t narrow[2];
		uint64_t wide[2];
	} time;

	if (!address)
		return FOR_EVER;
	if (pread(memory, &time, is_wide ? sizeof(time.wide) : sizeof(time.narrow),
		  (off_t)address) <= 0)
		return UNKNOWN;
	return is_wide ? in_nanoseconds(time.wide[0], time.wide[1])
		       : in_nanoseconds(time.narrow[0], time.narrow[1]);
}

/* This takes Linux 5.6. */
static uint64_t socket_timeout(uint32_t pid, uint64_t number, int option)
{
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	int fd = (int)syscall(SYS_pidfd_getfd, process, (int)number, 0);
	struct timeval time = { 0 };

	getsockopt(fd, SOL_SOCKET, option, &time, &(socklen_t){ sizeof(time) });
	if (fd >= 0)
		close(fd);
	if (process >= 0)
		close(process);
	return time.tv_sec || time.tv_usec
		       ? in_nanoseconds((uint64_t)time.tv_sec, (uint64_t)time.tv_usec * NS_PER_US)
		       : UNKNOWN;
}

static uint64_t timeout_of(const struct tracee *tracee, const struct stop *stop)
{
	const struct registers *registers = &stop->registers;
	const char *name = stop->entry.call->name;
	uint64_t last = rewait_argument(registers, starts_with(name, "rt_sig") ? 2 : 3);
	uint64_t first = rewait_argument(registers, 0);

	if (!strcmp(name, "semop"))
		return FOR_EVER;
	if (registers->layout->sign == SIGN_MIPS &&
	    registers_get(registers, registers->layout->call) == MIPS_INDIRECT_CALL)
		return UNKNOWN;
	if (strstr(name, "timed") || ends_with(name, "pwait2"))
		return read_timespec(tracee->memory, last,
				     registers->layout->address_size == 8 ||
					     ends_with(name, "64") || ends_with(name, "2"));
	if (starts_with(name, "epoll"))
		return (int32_t)last < 0 ? FOR_EVER : (uint32_t)last * NS_PER_MS;
	if (registers->layout->sign == SIGN_CODE && !rewind_first_argument(tracee, stop, &first))
		return UNKNOWN;
	if (starts_with(name, "re") || starts_with(name, "accept"))
		return socket_timeout(tracee->pid, first, SO_RCVTIMEO);
	if (starts_with(name, "send") || starts_with(name, "write"))
		return socket_timeout(tracee->pid, first, SO_SNDTIMEO);
	return UNKNOWN;
}

/* An epoll that times out gives 0, and each of the others EAGAIN. */
static bool time_out(const struct tracee *tracee, const struct stop *stop)
{
	struct registers changed = stop->registers;
	const struct register_layout *layout = changed.layout;
	bool fails = !starts_with(stop->entry.call->name, "epoll");
	bool has_flag = layout->sign == SIGN_MIPS || layout->sign == SIGN_POWERPC;
	uint32_t last = layout->result;

	registers_set(&changed, last, !fails ? 0 : has_flag ? EAGAIN : -EAGAIN);
	if (!fails && layout->sign == SIGN_MIPS)
		registers_set(&changed, MIPS_FAILED, 0);
	if (!fails && layout->sign == SIGN_POWERPC) {
		last = POWERPC_CONDITION;
		registers_set(&changed, last, registers_signed(&changed, last) & ~POWERPC_FAILED);
	}
	return tracee_write(tracee, &changed, last + 1);
}

static uint32_t count_sleeps(const struct tracee *tracee)
{
	return procfs_status(tracee->tid, "voluntary_ctxt_switches:");
}

bool rewait_mend(struct rewait *rewait, const struct tracee *tracee, const struct stop *stop)
{
	const struct call *call = stop->entry.call;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), timeout;
	uint32_t sleeps;

	if (!call || call->kind < CALL_WAIT || stop->entry.result >= 0) {
		*rewait = (struct rewait){ 0 };
		return true;
	}
	/* In one and the same wait, it has only gone back to sleep and stopped again. */
	sleeps = count_sleeps(tracee);
	if (call != rewait->call || sleeps - rewait->sleeps > 2)
		*rewait = (struct rewait){ call, now, 0, 0 };
	rewait->sleeps = sleeps;
	if (stop->entry.result != -EINTR)
		return true;
	timeout = timeout_of(tracee, stop);
	if (now - rewait->since >= (timeout == UNKNOWN ? BLIND_LIMIT : timeout)) {
		*rewait = (struct rewait){ 0 };
		return timeout != UNKNOWN && time_out(tracee, stop);
	}
	if (timeout < UNKNOWN && now > rewait->since)
		rewait->due = rewait->since + timeout;
	return tracee_restart_wait(tracee, stop);
}

void rewait_check(struct rewait *rewait, struct tracee *tracee, uint64_t now)
{
	struct procfs_call call;

	if (!rewait->due || now < rewait->due)
		return;
	rewait->due = 0;
	/* One that has woken, and runs still, is left alone. */
	if (count_sleeps(tracee) - rewait->sleeps <= 1 && procfs_call(tracee->tid, &call))
		tracee_interrupt(tracee);
}
