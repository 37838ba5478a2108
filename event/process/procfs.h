/* What /proc says about tasks. */
#ifndef EVENT_PROCESS_PROCFS_H
#define EVENT_PROCESS_PROCFS_H

#include "base/array.h"

enum {
	COMM_SIZE = 16
};

/* Opens a task's file NAME, such as "maps". -1 and errno on failure. */
int procfs_open(uint32_t tid, const char *name);

/* The start of such a file, as file_read_text() gives it. */
bool procfs_read(uint32_t tid, const char *name, char *text, size_t size);

/* Appends, as uint32_t, every process if PID is 0, else the threads of that process. */
bool procfs_list(uint32_t pid, struct array *into);

bool procfs_comm(uint32_t tid, char comm[COMM_SIZE]);

/* True if the process's command name, or the file name that it was started by, is NAME. */
bool procfs_is_named(uint32_t pid, const char *name);

/* The last number on the line of a task's status that starts with KEY; 0 if there is none. */
uint32_t procfs_status(uint32_t tid, const char *key);

/* A bit for each signal, from bit 0 for signal 1. */
struct signal_masks {
	uint64_t pending, blocked, ignored, caught;
};

struct signal_masks procfs_signal_masks(uint32_t tid);

/* Where a thread that does not run has entered the kernel. */
struct procfs_call {
	int64_t number; /* -1 if not by a system call */
	uint64_t arguments[6], sp, pc;
};

/* False if the thread runs, or if the kernel does not tell us. */
bool procfs_call(uint32_t tid, struct procfs_call *call);

/* False once a task has exited, even if nobody has waited for it yet. */
bool procfs_is_running(uint32_t tid);

#endif
