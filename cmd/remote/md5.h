/* MD5, only because md5sum is the one checksum that every busybox has. */
#ifndef CMD_REMOTE_MD5_H
#define CMD_REMOTE_MD5_H

#include "base/reader.h"

enum {
	MD5_TEXT = 33
};

/* Writes the sum as md5sum prints it, and returns TEXT. */
const char *md5_text(struct span data, char text[MD5_TEXT]);

#endif
