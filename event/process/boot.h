/*
 * Running as the kernel's first process. PID 1 forks at once and does next to nothing: it waits
 * for the child to say that sampling has begun, or to end for any reason, and then becomes init.
 * All that can fail happens in the child, "the profiler".
 */
#ifndef EVENT_PROCESS_BOOT_H
#define EVENT_PROCESS_BOOT_H

#include <stdbool.h>

struct boot {
	int to_init; /* the profiler's end of the pipe to PID 1; -1 once it is used */
};

/* True for the system's PID 1, and false for a container's. */
bool boot_is_first_process(void);

/*
 * Returns only in the profiler. ARGV[1] to ARGV[STRAYS] are words of the kernel's command line
 * that are not meant for us; init gets them after its own arguments.
 */
void boot_split(struct boot *boot, char **argv, int strays);

/* Lets PID 1 run COMMAND, which is the end of our arguments, or the usual init if it is NULL. */
void boot_release(struct boot *boot, char *const *command);

/* Takes on init's root folder, which switch_root changes. */
void boot_follow_root(void);

/* Opens the console anew for stdout and stderr, unless they lead somewhere else that works. */
void boot_take_console(void);

#endif
