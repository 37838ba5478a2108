/* Copies an executable to a board through its shell. */
#ifndef CMD_REMOTE_SEND_H
#define CMD_REMOTE_SEND_H

#include "cmd/remote/shell.h"

/* Makes PATH on the board a verified copy of CONTENTS, unless it is one already. */
bool send_file(struct shell *shell, struct span contents, const char *path, struct error *error);

#endif
