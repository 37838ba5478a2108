#include "event/poll/calls.h"

#include "base/macros.h"

/* The table leaves this out of the numbers of MIPS o32. */
enum {
	FIRST_ON_MIPS = 4000
};

static const struct call calls[] = {
	{ "read", CALL_READ, { 0, 3, 3, 63, 3, 3 } },
	{ "recv", CALL_READ, { -1, -1, 291, -1, 175, 336 } },
	{ "recvfrom", CALL_READ, { 45, 371, 292, 207, 176, 337 } },
	{ "write", CALL_WRITE, { 1, 4, 4, 64, 4, 4 } },
	{ "send", CALL_WRITE, { -1, -1, 289, -1, 178, 334 } },
	{ "sendto", CALL_WRITE, { 44, 369, 290, 206, 180, 335 } },
	{ "epoll_pwait", CALL_MASKED_WAIT, { 281, 319, 346, 22, 313, 303 } },
	{ "epoll_pwait2", CALL_MASKED_WAIT, { 441, 441, 441, 441, 441, 441 } },
	{ "readv", CALL_WAIT, { 19, 145, 145, 65, 145, 145 } },
	{ "writev", CALL_WAIT, { 20, 146, 146, 66, 146, 146 } },
	{ "recvmsg", CALL_WAIT, { 47, 372, 297, 212, 177, 342 } },
	{ "recvmmsg", CALL_WAIT, { 299, 337, 365, 243, 335, 343 } },
	{ "recvmmsg_time64", CALL_WAIT, { -1, 417, 417, -1, 417, 417 } },
	{ "sendmsg", CALL_WAIT, { 46, 370, 296, 211, 179, 341 } },
	{ "sendmmsg", CALL_WAIT, { 307, 345, 374, 269, 343, 349 } },
	{ "accept", CALL_WAIT, { 43, -1, 285, 202, 168, 330 } },
	{ "accept4", CALL_WAIT, { 288, 364, 366, 242, 334, 344 } },
	{ "connect", CALL_WAIT, { 42, 362, 283, 203, 170, 328 } },
	{ "socketcall", CALL_WAIT, { -1, 102, -1, -1, 102, 102 } },
	{ "epoll_wait", CALL_WAIT, { 232, 256, 252, -1, 250, 238 } },
	{ "rt_sigtimedwait", CALL_WAIT, { 128, 177, 177, 137, 197, 176 } },
	{ "rt_sigtimedwait_time64", CALL_WAIT, { -1, 421, 421, -1, 421, 421 } },
	{ "semop", CALL_WAIT, { 65, -1, 298, 193, -1, -1 } },
	{ "semtimedop", CALL_WAIT, { 220, -1, 312, 192, -1, -1 } },
	{ "semtimedop_time64", CALL_WAIT, { -1, 420, 420, -1, 420, 420 } },
	{ "ipc", CALL_WAIT, { -1, 117, -1, -1, 117, 117 } },
	{ "io_getevents", CALL_WAIT, { 208, 247, 245, 4, 243, 229 } },
	{ "futex", CALL_FUTEX, { 202, 240, 240, 98, 238, 221 } },
	{ "futex_time64", CALL_FUTEX, { -1, 422, 422, -1, 422, 422 } },
	{ "restart_syscall", CALL_OTHER, { 219, 0, 0, 128, 253, 0 } },
	{ "pread64", CALL_OTHER, { 17, 180, 180, 67, 200, 179 } },
	{ "pwrite64", CALL_OTHER, { 18, 181, 181, 68, 201, 180 } },
	{ "open", CALL_OTHER, { 2, 5, 5, -1, 5, 5 } },
	{ "openat", CALL_OTHER, { 257, 295, 322, 56, 288, 286 } },
	{ "close", CALL_OTHER, { 3, 6, 6, 57, 6, 6 } },
	{ "ioctl", CALL_OTHER, { 16, 54, 54, 29, 54, 54 } },
	{ "fcntl", CALL_OTHER, { 72, 55, 55, 25, 55, 55 } },
	{ "fcntl64", CALL_OTHER, { -1, 221, 221, -1, 220, 204 } },
	{ "flock", CALL_OTHER, { 73, 143, 143, 32, 143, 143 } },
	{ "fsync", CALL_OTHER, { 74, 118, 118, 82, 118, 118 } },
	{ "fdatasync", CALL_OTHER, { 75, 148, 148, 83, 152, 148 } },
	{ "sync", CALL_OTHER, { 162, 36, 36, 81, 36, 36 } },
	{ "msync", CALL_OTHER, { 26, 144, 144, 227, 144, 144 } },
	{ "splice", CALL_OTHER, { 275, 313, 340, 76, 304, 283 } },
	{ "sendfile", CALL_OTHER, { 40, 187, 187, 71, 207, 186 } },
	{ "sendfile64", CALL_OTHER, { -1, 239, 239, -1, 237, 226 } },
	{ "poll", CALL_OTHER, { 7, 168, 168, -1, 188, 167 } },
	{ "ppoll", CALL_OTHER, { 271, 309, 336, 73, 302, 281 } },
	{ "ppoll_time64", CALL_OTHER, { -1, 414, 414, -1, 414, 414 } },
	{ "select", CALL_OTHER, { 23, 82, -1, -1, -1, 82 } },
	{ "_newselect", CALL_OTHER, { -1, 142, 142, -1, 142, 142 } },
	{ "pselect6", CALL_OTHER, { 270, 308, 335, 72, 301, 280 } },
	{ "pselect6_time64", CALL_OTHER, { -1, 413, 413, -1, 413, 413 } },
	{ "nanosleep", CALL_OTHER, { 35, 162, 162, 101, 166, 162 } },
	{ "clock_nanosleep", CALL_OTHER, { 230, 267, 265, 115, 265, 248 } },
	{ "clock_nanosleep_time64", CALL_OTHER, { -1, 407, 407, -1, 407, 407 } },
	{ "pause", CALL_OTHER, { 34, 29, 29, -1, 29, 29 } },
	{ "rt_sigsuspend", CALL_OTHER, { 130, 179, 179, 133, 199, 178 } },
	{ "sched_yield", CALL_OTHER, { 24, 158, 158, 124, 162, 158 } },
	{ "wait4", CALL_OTHER, { 61, 114, 114, 260, 114, 114 } },
	{ "waitid", CALL_OTHER, { 247, 284, 280, 95, 278, 272 } },
	{ "waitpid", CALL_OTHER, { -1, 7, -1, -1, 7, 7 } },
	{ "vfork", CALL_OTHER, { 58, 190, 190, -1, -1, 189 } },
	{ "clone", CALL_OTHER, { 56, 120, 120, 220, 120, 120 } },
	{ "clone3", CALL_OTHER, { 435, 435, 435, 435, 435, 435 } },
	{ "execve", CALL_OTHER, { 59, 11, 11, 221, 11, 11 } },
	{ "exit_group", CALL_OTHER, { 231, 252, 248, 94, 246, 234 } },
	{ "kill", CALL_OTHER, { 62, 37, 37, 129, 37, 37 } },
	{ "tkill", CALL_OTHER, { 200, 238, 238, 130, 236, 208 } },
	{ "tgkill", CALL_OTHER, { 234, 270, 268, 131, 266, 250 } },
	{ "msgrcv", CALL_OTHER, { 70, 401, 302, 188, 401, 401 } },
	{ "msgsnd", CALL_OTHER, { 69, 400, 301, 189, 400, 400 } },
	{ "mq_timedreceive", CALL_OTHER, { 243, 280, 277, 183, 274, 265 } },
	{ "mq_timedreceive_time64", CALL_OTHER, { -1, 419, 419, -1, 419, 419 } },
	{ "mq_timedsend", CALL_OTHER, { 242, 279, 276, 182, 273, 264 } },
	{ "mq_timedsend_time64", CALL_OTHER, { -1, 418, 418, -1, 418, 418 } },
	{ "getrandom", CALL_OTHER, { 318, 355, 384, 278, 353, 359 } },
	{ "syslog", CALL_OTHER, { 103, 103, 103, 116, 103, 103 } },
	{ "mount", CALL_OTHER, { 165, 21, 21, 40, 21, 21 } },
	{ "umount2", CALL_OTHER, { 166, 52, 52, 39, 52, 52 } },
	{ "io_uring_enter", CALL_OTHER, { 426, 426, 426, 426, 426, 426 } },
};

const struct call *call_find(enum call_numbering numbering, uint64_t number)
{
	number -= numbering == CALLS_MIPS ? FIRST_ON_MIPS : 0;
	for (size_t i = 0; number <= INT16_MAX && i < ARRAY_SIZE(calls); i++)
		if (calls[i].numbers[numbering] == (int16_t)number)
			return &calls[i];
	return NULL;
}
