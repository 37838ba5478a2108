#include "event/process/fatal.h"

#include "base/text.h"
#include "event/process/procfs.h"

static const struct {
	uint8_t number;
	char name[7];
} names[] = {
	{ SIGHUP, "HUP" },	 { SIGINT, "INT" },   { SIGQUIT, "QUIT" }, { SIGILL, "ILL" },
	{ SIGTRAP, "TRAP" },	 { SIGABRT, "ABRT" }, { SIGBUS, "BUS" },   { SIGFPE, "FPE" },
	{ SIGUSR1, "USR1" },	 { SIGSEGV, "SEGV" }, { SIGUSR2, "USR2" }, { SIGPIPE, "PIPE" },
	{ SIGALRM, "ALRM" },	 { SIGTERM, "TERM" }, { SIGXCPU, "XCPU" }, { SIGXFSZ, "XFSZ" },
	{ SIGVTALRM, "VTALRM" }, { SIGPROF, "PROF" }, { SIGIO, "IO" },	   { SIGPWR, "PWR" },
	{ SIGSYS, "SYS" },
};

static const struct {
	uint8_t number, code;
	const char *text;
} causes[] = {
	{ SIGSEGV, SEGV_MAPERR, "not mapped" },	    { SIGSEGV, SEGV_ACCERR, "not permitted" },
	{ SIGBUS, BUS_ADRALN, "misaligned" },	    { SIGBUS, BUS_ADRERR, "nothing behind it" },
	{ SIGFPE, FPE_INTDIV, "division by zero" }, { SIGFPE, FPE_FLTDIV, "division by zero" },
};

enum signal_effect signal_effect(uint32_t pid, uint32_t tid, const siginfo_t *info)
{
	struct signal_masks masks = procfs_signal_masks(tid);
	int32_t number = info->si_signo;
	uint64_t bit = number <= 64 ? BIT(number - 1) : 0;

	/* MIPS has more signals than the masks show. None of those is raised by a fault. */
	if (!bit || (masks.caught & bit))
		return SIGNAL_HANDLED;
	if ((masks.ignored & bit) || number == SIGCHLD || number == SIGCONT || number == SIGURG ||
	    number == SIGWINCH)
		return SIGNAL_IGNORED;
	if (number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
		return SIGNAL_STOPS;
	/* The first process, also that of a container, dies only of its own faults. */
	if (info->si_code <= 0 && (pid == 1 || procfs_status(pid, "NSpid:") == 1))
		return SIGNAL_IGNORED;
	return SIGNAL_KILLS;
}

struct signal_story signal_story(const siginfo_t *info)
{
	int32_t number = info->si_signo, code = info->si_code;
	struct signal_story story = { .address = (uintptr_t)info->si_addr };

	text_format(story.name, sizeof(story.name), "SIG%d", number);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].number == number)
			text_format(story.name, sizeof(story.name), "SIG%s", names[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].number == number && causes[i].code == code)
			story.cause = causes[i].text;
	story.has_address = code > 0 && code != SI_KERNEL &&
			    (number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
			     number == SIGILL || number == SIGTRAP);
	if (code == SI_USER || code == SI_TKILL || code == SI_QUEUE)
		story.sender = (uint32_t)info->si_pid;
	return story;
}
