/* The one file about a thread that every kernel with /proc has: /proc/PID/task/TID/stat. */
#ifndef EVENT_PROCESS_TASK_STAT_H
#define EVENT_PROCESS_TASK_STAT_H

#include "event/process/procfs.h"

/* Its times count hundredths of a second, whatever the kernel's own tick. */
enum {
	STAT_TICK_US = 10000
};

struct task_stat {
	char comm[COMM_SIZE];
	char state; /* R, S, D, T, Z and so on */
	bool is_kernel_thread, is_leader;
	uint32_t parent, threads, cpu;
	uint32_t rank; /* 0, or its real-time priority; above all of those for a deadline task */
	uint64_t started;
	uint64_t user, system;
	uint64_t children_user, children_system; /* of those that the process has waited for */
	uint64_t faults, mapped_bytes;
	uint64_t image; /* changes with almost every exec */
	uint64_t sp, pc; /* of a thread that sleeps, before Linux 4.9; else 0 */
};

/* For TID 0, the sums of the whole process. -1 on failure. */
int task_stat_open(uint32_t pid, uint32_t tid);

/* Reads the open file afresh. False once the task is gone. */
bool task_stat_read(int fd, struct task_stat *stat);

/* Both in one. */
bool task_stat_get(uint32_t pid, uint32_t tid, struct task_stat *stat);

bool task_stat_parse(const char *text, struct task_stat *stat);

#endif
