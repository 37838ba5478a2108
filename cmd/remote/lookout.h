/*
 * Watches a console for signs that the shell has gone: a panic, a restart, a boot loader, a login.
 *
 * A program on the board can print the same words, as dmesg does. So while one runs, its terminal
 * is told to end lines with a bare LF. The kernel, a boot loader and a getty all send a CR too.
 */
#ifndef CMD_REMOTE_LOOKOUT_H
#define CMD_REMOTE_LOOKOUT_H

#include <stdbool.h>
#include <stdint.h>

enum sign {
	SIGN_NONE,
	SIGN_PANIC,
	SIGN_SHUTDOWN,
	SIGN_LOADER,
	SIGN_BOOT,
	SIGN_LOGIN,
	SIGN_SHELL /* its prompt, when a command should be running */
};

enum lookout_mode {
	LOOK_FIRST, /* nothing has been typed; what arrives may be old, so the latest sign counts */
	LOOK_TYPING, /* an echo can follow a prompt at once */
	LOOK_PROF, /* prof alone prints */
	LOOK_MARKED, /* any program may, and its lines end in a bare LF */
	LOOK_UNMARKED /* any program may, and its lines look like the kernel's */
};

/* A zeroed struct is ready. */
struct lookout {
	enum lookout_mode mode;
	const char *typed; /* a command whose echo is no sign, or NULL */

	enum sign sign;
	char quote[64]; /* the text that gave it */
	uint64_t since;
	bool tentative; /* it goes if the line goes on in another way */

	char line[512]; /* without escape sequences */
	uint32_t length;
	uint32_t stamp,
		message; /* where a kernel message and its text start; the latter 0 if none */
	uint32_t resumed; /* where the line went on after the last one */
	uint8_t escape;
	bool has_cr, after_cr, after_bare_lf;
};

void lookout_feed(struct lookout *lookout, char c);

/* Forgets the sign, as the command has shown that it is alive. */
void lookout_dismiss(struct lookout *lookout);

/* True if the line so far looks like a shell's prompt. */
bool lookout_at_shell(const struct lookout *lookout);

#endif
