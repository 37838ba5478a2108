#include "tests/unit/unit.h"

#include <errno.h>
#include <sys/syscall.h>

#include "base/macros.h"
#include "base/text.h"
#include "event/poll/entry.h"

#if defined(__x86_64__)
#define OWN_NUMBERING CALLS_X86_64
#elif defined(__i386__)
#define OWN_NUMBERING CALLS_I386
#elif defined(__arm__)
#define OWN_NUMBERING CALLS_ARM
#elif defined(__mips__)
#define OWN_NUMBERING CALLS_MIPS
#elif defined(__powerpc__)
#define OWN_NUMBERING CALLS_POWERPC
#else
#define OWN_NUMBERING CALLS_GENERIC
#endif

/* musl's name for it on 32-bit CPUs. */
#ifndef SYS_clock_nanosleep
#define SYS_clock_nanosleep SYS_clock_nanosleep_time32
#endif

/* Where the C library has no such call, its macro stays a word. */
#define QUOTED(text) #text
#define EXPANDED(macro) QUOTED(macro)
#define CALL(name)                          \
	{                                   \
#name, EXPANDED(SYS_##name) \
	}

static const struct {
	const char *name, *number;
} known[] = { CALL(read),
	      CALL(recv),
	      CALL(recvfrom),
	      CALL(write),
	      CALL(send),
	      CALL(sendto),
	      CALL(epoll_pwait),
	      CALL(epoll_pwait2),
	      CALL(readv),
	      CALL(writev),
	      CALL(recvmsg),
	      CALL(recvmmsg),
	      CALL(recvmmsg_time64),
	      CALL(sendmsg),
	      CALL(sendmmsg),
	      CALL(accept),
	      CALL(accept4),
	      CALL(connect),
	      CALL(socketcall),
	      CALL(epoll_wait),
	      CALL(rt_sigtimedwait),
	      CALL(rt_sigtimedwait_time64),
	      CALL(semop),
	      CALL(semtimedop),
	      CALL(semtimedop_time64),
	      CALL(ipc),
	      CALL(io_getevents),
	      CALL(futex),
	      CALL(futex_time64),
	      CALL(restart_syscall),
	      CALL(pread64),
	      CALL(pwrite64),
	      CALL(open),
	      CALL(openat),
	      CALL(close),
	      CALL(ioctl),
	      CALL(fcntl),
	      CALL(fcntl64),
	      CALL(flock),
	      CALL(fsync),
	      CALL(fdatasync),
	      CALL(sync),
	      CALL(msync),
	      CALL(splice),
	      CALL(sendfile),
	      CALL(sendfile64),
	      CALL(poll),
	      CALL(ppoll),
	      CALL(ppoll_time64),
	      CALL(select),
	      CALL(_newselect),
	      CALL(pselect6),
	      CALL(pselect6_time64),
	      CALL(nanosleep),
	      CALL(clock_nanosleep),
	      CALL(clock_nanosleep_time64),
	      CALL(pause),
	      CALL(rt_sigsuspend),
	      CALL(sched_yield),
	      CALL(wait4),
	      CALL(waitid),
	      CALL(waitpid),
	      CALL(vfork),
	      CALL(clone),
	      CALL(clone3),
	      CALL(execve),
	      CALL(exit_group),
	      CALL(kill),
	      CALL(tkill),
	      CALL(tgkill),
	      CALL(msgrcv),
	      CALL(msgsnd),
	      CALL(mq_timedreceive),
	      CALL(mq_timedreceive_time64),
	      CALL(mq_timedsend),
	      CALL(mq_timedsend_time64),
	      CALL(getrandom),
	      CALL(syslog),
	      CALL(mount),
	      CALL(umount2),
	      CALL(io_uring_enter) };

/* TEXT is like "5" or "(277+3)". */
static bool is_sum(const char *text, uint64_t wanted)
{
	uint64_t first, second = 0;

	skip_prefix(&text, "(");
	return scan_decimal(&text, &first) &&
	       (!skip_prefix(&text, "+") || scan_decimal(&text, &second)) &&
	       first + second == wanted;
}

static const char *known_name(uint64_t wanted)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (is_sum(known[i].number, wanted))
			return known[i].name;
	return "none";
}

TEST(every_number_has_the_name_that_the_c_library_gives_it)
{
	assert_string_equal(known_name(SYS_read), "read");
	for (uint64_t number = 0; number < 5000; number++) {
		const struct call *call = call_find(OWN_NUMBERING, number);

		assert_string_equal(call ? call->name : "none", known_name(number));
	}
}

/* Gives the result that the kernel would find after the stop. */
static uint64_t after_restart(struct registers registers)
{
	struct entry entry = entry_of(&registers, -1);

	entry_restart(&entry, &registers, 0);
	return registers_get(&registers, registers.layout->result);
}

/* The slots are PT_R0, PT_R3, PT_CCR and PT_TRAP of asm/ptrace.h. */
static struct registers powerpc_after_epoll_wait(uint32_t trap)
{
	return (struct registers){ registers_layout(&arch_powerpc, 192),
				   .narrow = { 238, [3] = EINTR, [38] = 0x10000000, [40] = trap } };
}

TEST(powerpc_restarts_a_wait_only_where_its_kernel_will)
{
	assert_int_equal(after_restart(powerpc_after_epoll_wait(0xc00)), 514);
	/* The ways in which kernels mark the registers that sigreturn brings back. */
	assert_int_equal(after_restart(powerpc_after_epoll_wait(0xc01)), EINTR);
	assert_int_equal(after_restart(powerpc_after_epoll_wait(0xc10)), EINTR);
	assert_int_equal(after_restart(powerpc_after_epoll_wait(0)), EINTR);
}

static struct registers mips_after(uint32_t call, uint32_t first_argument)
{
	return (struct registers){
		registers_layout(&arch_mips, 0),
		.wide = { call, [2] = EINTR, [4] = first_argument, [7] = 1, [37] = 8 << 2 }
	};
}

TEST(mips_restarts_a_wait_that_was_made_through_syscall_but_never_close)
{
	assert_int_equal(after_restart(mips_after(4250, 3)), 514);
	assert_int_equal(after_restart(mips_after(4000, 4250)), 514);
	assert_int_equal(after_restart(mips_after(4000, 4006)), EINTR);
	assert_int_equal(after_restart(mips_after(0, 4250)), EINTR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_number_has_the_name_that_the_c_library_gives_it),
		cmocka_unit_test(powerpc_restarts_a_wait_only_where_its_kernel_will),
		cmocka_unit_test(
			mips_restarts_a_wait_that_was_made_through_syscall_but_never_close),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
