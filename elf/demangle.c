#include "elf/demangle.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "base/text.h"

/* From libiberty, whose header not every toolchain installs. */
typedef void demangle_sink(const char *text, size_t length, void *context);
int cplus_demangle_v3_callback(const char *name, int options, demangle_sink *sink, void *context);
int rust_demangle_callback(const char *name, int options, demangle_sink *sink, void *context);
enum {
	OPTION_PARAMETERS = 1 | 2,
	OPTION_NO_RECURSION_LIMIT = 1 << 18
};

/* The C++ demangler takes stack in proportion to the name, a few hundred bytes a character. */
enum {
	MANGLED_LIMIT = 4096,
	/* CPU time for a name. The first limit allows for a stall of a virtual machine. */
	FIRST_LIMIT_US = 500000,
	LATER_LIMIT_US = 20000 /* once a name has used that up */
};

struct result {
	char *text;
	size_t length;
};

static jmp_buf give_up;
static volatile sig_atomic_t ran_out;
static bool has_handler;

/* Both demanglers have loops that write nothing, and that a short name can keep going for years. */
static void on_time_limit(int number)
{
	ran_out = true;
	longjmp(give_up, number);
}

/* Whoever started us may have left the signal blocked, and even pending. Ignoring it drops that. */
static void listen_for_time_limit(void)
{
	struct sigaction action = { .sa_handler = on_time_limit, .sa_flags = SA_NODEFER };
	sigset_t timer;

	if (!has_handler) {
		sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
		sigaction(SIGVTALRM, &action, NULL);
		has_handler = true;
	}
	sigemptyset(&timer);
	sigaddset(&timer, SIGVTALRM);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
}

static void limit_time(suseconds_t microseconds)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = microseconds }, NULL);
}

static void append(const char *text, size_t length, void *context)
{
	struct result *result = context;

	/* Back references let a short name expand without bound, and nothing else stops that. */
	if (length >= NAME_LIMIT - sizeof("@plt") - result->length)
		longjmp(give_up, 1);
	memcpy(result->text + result->length, text, length);
	result->length += length;
}

static bool run_demanglers(const char *mangled, bool parameters, struct result *result)
{
	if (rust_demangle_callback(mangled, 0, append, result))
		return true;
	result->length = 0;
	return cplus_demangle_v3_callback(
		mangled, OPTION_NO_RECURSION_LIMIT | (parameters ? OPTION_PARAMETERS : 0), append,
		result);
}

/* The timer stops before this returns, as a jump into a function that has returned is fatal. */
static bool try_demanglers(const char *mangled, bool parameters, struct result *result)
{
	volatile bool done = false;

	if (!setjmp(give_up)) {
		listen_for_time_limit();
		limit_time(ran_out ? LATER_LIMIT_US : FIRST_LIMIT_US);
		done = run_demanglers(mangled, parameters, result);
	}
	limit_time(0);
	return done;
}

const char *demangle(const char *name, bool parameters, char *buffer)
{
	const char *version = name + strcspn(name, "@");
	const char *suffix = strcmp(version, "@plt") != 0 ? "" : version;
	size_t length = MIN((size_t)(version - name), NAME_LIMIT - sizeof("@plt"));
	struct result result = { .text = buffer };
	char mangled[MANGLED_LIMIT];
	bool done = false;

	if ((starts_with(name, "_Z") || starts_with(name, "_R")) &&
	    text_format(mangled, sizeof(mangled), "%.*s", (int)length, name))
		done = try_demanglers(mangled, parameters, &result);
	if (!done) {
		memcpy(buffer, name, length);
		result.length = length;
	}
	memcpy(buffer + result.length, suffix, strlen(suffix) + 1);
	return buffer;
}
