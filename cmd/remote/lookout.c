#include "cmd/remote/lookout.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/format/serial/serial.h"

enum form {
	MESSAGE, /* of the kernel, with or without a timestamp */
	BANNER,
	PROMPT
};

/* The first that matches counts. */
static const struct pattern {
	const char *glob;
	enum sign sign;
	enum form form;
} patterns[] = {
	{ "prof: *", SIGN_NONE, BANNER },
	{ "Kernel panic - not syncing*", SIGN_PANIC, MESSAGE },
	{ "reboot: Restarting system*", SIGN_SHUTDOWN, MESSAGE },
	{ "reboot: Power down*", SIGN_SHUTDOWN, MESSAGE },
	{ "reboot: System halted*", SIGN_SHUTDOWN, MESSAGE },
	{ "Restarting system.*", SIGN_SHUTDOWN, MESSAGE },
	{ "[Ss]ys[Rr]q*: Resetting*", SIGN_SHUTDOWN, MESSAGE },
	{ "Booting Linux on physical CPU*", SIGN_BOOT, MESSAGE },
	{ "Linux version [0-9]*", SIGN_BOOT, MESSAGE },
	{ "Starting kernel ...*", SIGN_BOOT, BANNER },
	{ "[UD][ne]compressing Linux*", SIGN_BOOT, BANNER },
	{ "U-Boot [12]*", SIGN_LOADER, BANNER },
	{ "U-Boot [ST]PL *", SIGN_LOADER, BANNER },
	{ "barebox 20*", SIGN_LOADER, BANNER },
	{ "CFE version *", SIGN_LOADER, BANNER },
	{ "RedBoot(tm) *", SIGN_LOADER, BANNER },
	{ "NOTICE:  BL[123]*", SIGN_LOADER, BANNER },
	{ "OpenSBI v[0-9]*", SIGN_LOADER, BANNER },
	{ "SeaBIOS (version *", SIGN_LOADER, BANNER },
	{ "UEFI firmware (version *", SIGN_LOADER, BANNER },
	{ "*GNU GRUB  version *", SIGN_LOADER, BANNER },
	{ "*to stop autoboot*", SIGN_LOADER, BANNER },
	{ "*to abort autoboot*", SIGN_LOADER, BANNER },
	{ "Autoboot* in [0-9]* second*", SIGN_LOADER, BANNER },
	{ "*\b\b\b[ 1-9][0-9] ", SIGN_LOADER, BANNER }, /* a step of U-Boot's countdown */
	{ "Unknown command '*' - try 'help'*", SIGN_LOADER, BANNER },
	{ "=> ", SIGN_LOADER, PROMPT },
	{ "[Uu]-[Bb]oot*[>#] ", SIGN_LOADER, PROMPT },
	{ "uboot[>#] ", SIGN_LOADER, PROMPT },
	{ "barebox*:/ ", SIGN_LOADER, PROMPT },
	{ "CFE> ", SIGN_LOADER, PROMPT },
	{ "RedBoot> ", SIGN_LOADER, PROMPT },
	{ "grub> ", SIGN_LOADER, PROMPT },
	{ "Last login: ", SIGN_NONE, PROMPT },
	{ "*: * login: ", SIGN_NONE, PROMPT }, /* some driver's message */
	{ "* login: ", SIGN_LOGIN, PROMPT },
	{ "[Ll]ogin: ", SIGN_LOGIN, PROMPT },
	{ "Username: ", SIGN_LOGIN, PROMPT },
	{ "[Pp]assword: ", SIGN_LOGIN, PROMPT },
	{ "*'s password: ", SIGN_LOGIN, PROMPT },
	{ "Login incorrect", SIGN_LOGIN, BANNER },
	{ "Please press Enter to activate this console*", SIGN_LOGIN, BANNER },
	{ "*[#$] ", SIGN_SHELL, PROMPT },
};

static const struct pattern *match(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (glob_matches(patterns[i].glob, text))
			return patterns[i].sign ? &patterns[i] : NULL;
	return NULL;
}

static const struct pattern *match_line(const struct lookout *lookout)
{
	const struct pattern *pattern = match(lookout->line);

	return pattern || !lookout->resumed ? pattern : match(lookout->line + lookout->resumed);
}

static bool was_typed(const struct lookout *lookout, const struct pattern *pattern)
{
	char glob[64];

	text_format(glob, sizeof(glob), "*%s*", pattern->glob);
	return lookout->typed && glob_matches(glob, lookout->typed);
}

/* BARE says that the text's line, or the one before an unfinished line, has no CR. */
static bool counts(const struct lookout *lookout, const struct pattern *pattern, bool bare)
{
	switch (lookout->mode) {
	case LOOK_TYPING:
		return pattern->sign != SIGN_SHELL && !was_typed(lookout, pattern);
	case LOOK_MARKED:
		return !bare;
	case LOOK_UNMARKED:
		return pattern->sign != SIGN_SHELL && pattern->form != MESSAGE;
	default:
		return true;
	}
}

static void note(struct lookout *lookout, enum sign sign, const char *text, bool tentative)
{
	if (lookout->mode == LOOK_FIRST && sign == SIGN_SHELL) {
		/* Many a boot loader has a prompt like a shell's. */
		if (lookout->sign != SIGN_LOADER)
			lookout_dismiss(lookout);
		return;
	}
	if (lookout->sign && !lookout->tentative && lookout->mode != LOOK_FIRST)
		return;
	if (!lookout->sign)
		lookout->since = clock_ns(CLOCK_MONOTONIC);
	lookout->sign = sign;
	lookout->tentative = tentative;
	text += strspn(text, " \b");
	text_format(lookout->quote, sizeof(lookout->quote), "%.*s", (int)strcspn(text, "\b"), text);
}

static void judge_line(struct lookout *lookout, bool ended)
{
	const struct pattern *pattern = match_line(lookout);
	bool bare = ended ? !lookout->has_cr : lookout->after_bare_lf;
	bool may_go_on = pattern && lookout->mode != LOOK_TYPING &&
			 (pattern->form == PROMPT || lookout->mode == LOOK_MARKED);

	if (pattern && counts(lookout, pattern, bare) && !(ended && pattern->form == PROMPT))
		note(lookout, pattern->sign, lookout->line, may_go_on && !ended);
	else if (lookout->tentative)
		lookout_dismiss(lookout);
}

static void cut_line(struct lookout *lookout, uint32_t length)
{
	lookout->length = lookout->resumed = length;
	lookout->line[length] = '\0';
	lookout->message = 0;
}

/* The line that a kernel message broke into goes on after it. */
static void end_message(struct lookout *lookout)
{
	const char *text = lookout->line + lookout->message;
	const struct pattern *pattern;

	/* With CONFIG_PRINTK_CALLER, the thread follows in brackets of its own. */
	if (*text == '[' && strchr(text, ']'))
		text = strchr(text, ']') + 1;
	text = skip_blanks(text);
	pattern = match(text);
	if (pattern && pattern->form == MESSAGE && counts(lookout, pattern, !lookout->after_cr))
		note(lookout, pattern->sign, text, false);
	cut_line(lookout, lookout->stamp);
}

static void end_line(struct lookout *lookout)
{
	judge_line(lookout, true);
	cut_line(lookout, 0);
}

static void add_char(struct lookout *lookout, char c)
{
	const char *bracket;

	/* There must be room for a kernel message, and so long a line is no sign itself. */
	if (c == '[' && !lookout->message && lookout->length > sizeof(lookout->line) / 2)
		cut_line(lookout, 1);
	if (lookout->length == sizeof(lookout->line) - 1)
		return;
	lookout->line[lookout->length++] = c;
	lookout->line[lookout->length] = '\0';
	bracket = strrchr(lookout->line, '[');
	if (c == ']' && bracket && is_kernel_stamp(bracket)) {
		if (!lookout->message)
			lookout->stamp = (uint32_t)(bracket - lookout->line);
		lookout->message = lookout->length;
	}
	if (lookout->message || (bracket && !bracket[1 + strspn(bracket + 1, " 0123456789.")]))
		return;
	/* Every prompt ends in a blank, and no encoded data holds one. */
	if (c == ' ' || lookout->tentative)
		judge_line(lookout, false);
}

void lookout_feed(struct lookout *lookout, char c)
{
	if (c == '\n' && lookout->message) {
		end_message(lookout);
	} else if (c == '\n') {
		end_line(lookout);
		lookout->after_bare_lf = !lookout->has_cr;
		lookout->has_cr = false;
	} else if (c == '\r') {
		lookout->has_cr |= !lookout->message;
	} else if (lookout->after_cr && !lookout->message) {
		end_line(lookout);
	}
	lookout->after_cr = c == '\r';
	/* A reset leaves any bytes on the line. */
	if (escape_passes(&lookout->escape, (uint8_t)c) && ((c >= ' ' && c <= '~') || c == '\b'))
		add_char(lookout, c);
}

void lookout_dismiss(struct lookout *lookout)
{
	lookout->sign = SIGN_NONE;
	lookout->tentative = false;
}

bool lookout_at_shell(const struct lookout *lookout)
{
	const struct pattern *pattern = match_line(lookout);

	return pattern && pattern->sign == SIGN_SHELL;
}
