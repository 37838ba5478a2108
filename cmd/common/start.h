/* What must happen before any command can run, even as the first process of a bare system. */
#ifndef CMD_COMMON_START_H
#define CMD_COMMON_START_H

#include <stddef.h>

#include "cmd/common/command.h"

/* Gives how many words after ARGV[0] were not meant for us; ARGV[0] is copied to the last. */
int start_process(char **argv, const struct command *const *commands, size_t count);

/* The boot that waits for this process; NULL if it was started in any other way. */
struct boot *start_boot(void);

#endif
