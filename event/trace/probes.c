#include "event/trace/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "event/process/signals.h"
#include "event/trace/fetch_check.h"
#include "event/trace/tracefs.h"

/* A line, taken apart. */
struct probe {
	char kind; /* p or r */
	bool is_user;
	char path[160]; /* "events/GROUP/NAME" */
	const char *rest; /* from the place on */
};

#define NAME_OF(probe) ((probe)->path + sizeof("events"))

static bool parse(struct probe *probe, const char *line)
{
	const char *name = line + 1 + strspn(line + !!*line, "0123456789");
	size_t length;

	probe->kind = *line;
	if ((*line != 'p' && *line != 'r') || !skip_prefix(&name, ":"))
		return false;
	length = strspn(name, NAME_CHARACTERS "/");
	probe->rest = skip_blanks(name + length);
	probe->is_user = probe->rest[strcspn(probe->rest, "/ ")] == '/';
	return text_format(probe->path, sizeof(probe->path), "events/%.*s", (int)length, name) &&
	       strchr(NAME_OF(probe), '/') && probe->rest != name + length;
}

bool probe_is_definition(const char *line)
{
	struct probe probe;

	return parse(&probe, line);
}

static const char *list_of(bool is_user)
{
	return is_user ? "uprobe_events" : "kprobe_events";
}

/* Gives an errno, or 0. Without O_APPEND, the kernel's whole list could be emptied. */
static int tell(int top, const struct probe *probe, const char *line)
{
	int fd = openat(top, list_of(probe->is_user), O_WRONLY | O_APPEND | O_CLOEXEC);
	int cause = fd < 0 || write(fd, line, strlen(line)) < 0 ? errno : 0;

	close(fd);
	return cause;
}

static int remove_probe(int top, const struct probe *probe)
{
	char line[sizeof(probe->path)];

	text_format(line, sizeof(line), "-:%s", NAME_OF(probe));
	return tell(top, probe, line);
}

static bool exists(int top, const struct probe *probe)
{
	return !faccessat(top, probe->path, F_OK, 0);
}

/* Replaces TEXT by a file of tracefs; "" if it cannot be read. */
static char *read_text(int top, const char *path, struct bytes *text)
{
	static char nothing[1];

	bytes_clear(text);
	tracefs_read(top, path, text);
	bytes_u8(text, 0);
	return text->failed ? nothing : text->array.items;
}

/* Turns the probe's path into "GROUP:NAME". */
static char *event_of(struct probe *probe)
{
	char *slash = strchr(NAME_OF(probe), '/');

	if (slash)
		*slash = ':';
	return NAME_OF(probe);
}

static void write_probe(struct probe probe, struct out *out)
{
	out_printf(out, "  %-20s (on ", event_of(&probe));
	out_name(out, probe.rest);
	out_string(out, ")\n");
}

/* From Linux 5.2 on, a log has the reason on the line before the command. */
static bool explain(int top, const struct probe *probe, const char *line, int cause,
		    struct error *error)
{
	const char *reason = strerror(cause);
	struct bytes log = { 0 };

	if (faccessat(top, list_of(probe->is_user), F_OK, 0))
		return fail(error, "cannot add probes: the kernel needs CONFIG_%cPROBE_EVENTS",
			    probe->is_user ? 'U' : 'K');
	for (char *at = read_text(top, "error_log", &log), *end;
	     (at = strstr(at, "error: ")) && (end = strchr(at, '\n')); at = end) {
		*end++ = '\0';
		if (starts_with(end, "  Command: ") && starts_with(end + 11, line))
			reason = at + 7;
	}
	error_set(error, "the kernel refused '%.400s': %s; no probe was added", line, reason);
	bytes_free(&log);
	return false;
}

/* Adds the line as it went to the kernel to DONE. README says what an older kernel lacks. */
static bool add_one(int top, const char *given, const char *readme, struct bytes *done,
		    struct error *error)
{
	size_t start = done->array.count;
	struct probe probe;
	char *line;
	int cause;

	if (!parse(&probe, given))
		return false;
	bytes_printf(done, "%.*s", (int)strcspn(given, " \t"), given);
	/* Before Linux 5.4, a second point would replace the first. */
	for (uint32_t n = 1, length = (uint32_t)strlen(probe.path);
	     !strstr(readme, "Create/append/") && exists(top, &probe) &&
	     text_format(probe.path + length, sizeof(probe.path) - length, "_p%u", n);
	     n++)
		if (!exists(top, &probe))
			bytes_printf(done, "_p%u", n);
	bytes_printf(done, " ");
	bytes_string(done, probe.rest, 1);
	if (done->failed) {
		done->array.count = (uint32_t)start;
		return fail_memory(error);
	}
	line = (char *)done->array.items + start;
	/* Before Linux 4.9, the unsigned types were the hexadecimal ones. */
	for (char *at = strchr(strchr(line, ' ') + 1, ' '); !strstr(readme, "x8/") && at;
	     at = strchr(at + 1, ':'))
		if (*at == ':' && at[1] == 'x' && at[2] >= '1' && at[2] <= '8')
			at[1] = 'u';
	cause = tell(top, &probe, line);
	if (cause)
		done->array.count = (uint32_t)start;
	return !cause || explain(top, &probe, line, cause, error);
}

/* A page's `commit` is a long. uname() would not do, as a 32-bit system may have it lie. */
static bool kernel_is_64_bit(int top)
{
	struct bytes text = { 0 };
	bool is_wide =
		strstr(read_text(top, "events/header_page", &text), "commit;\toffset:8;\tsize:8;");

	bytes_free(&text);
	return is_wide;
}

static bool check_fetches(int top, const struct probe *probe, struct error *error)
{
	if (probe->is_user)
		return !kernel_is_64_bit(top) || fetch_check_width(probe->rest, error);
	return fetch_check_symbols(probe->rest, error);
}

bool probes_add(const struct bytes *lines, struct out *out, struct error *error)
{
	struct bytes text = { 0 }, done = { 0 };
	int top = tracefs_open(error);
	const char *readme = read_text(top, "README", &text), *line;
	struct probe probe;
	sigset_t usual;
	bool ok = top >= 0;

	for (size_t at = 0; (line = bytes_next_string(lines, &at));)
		if (ok && !parse(&probe, line))
			ok = fail(error, "'%s' is not like %s", line, "p:GROUP/NAME PLACE");
		else if (ok && exists(top, &probe))
			ok = fail(error,
				  "%s exists already; --del it, or give NAME=", event_of(&probe));
		else
			ok = ok && check_fetches(top, &probe, error);
	/* Ctrl-C must not leave half of them behind. */
	signals_block(&usual);
	for (size_t at = 0; (line = bytes_next_string(lines, &at));)
		ok = ok && add_one(top, line, readme, &done, error);
	for (size_t at = 0; (line = bytes_next_string(&done, &at));) {
		if (!parse(&probe, line))
			break;
		if (ok)
			write_probe(probe, out);
		else
			remove_probe(top, &probe);
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
	bytes_free(&text);
	bytes_free(&done);
	close(top);
	return ok;
}

static bool matches(const char *patterns, struct probe probe)
{
	const char *event = event_of(&probe);
	char glob[sizeof(probe.path)];

	while (list_next(&patterns, glob, sizeof(glob)))
		if (glob_matches(glob, strchr(glob, ':') ? event : strchr(event, ':') + 1))
			return true;
	return false;
}

bool probes_list(const char *patterns, bool remove, struct out *out, struct error *error)
{
	struct bytes text = { 0 };
	int top = tracefs_open(error);
	bool ok = top >= 0, found = false;

	for (uint32_t is_user = 0; is_user < 2; is_user++)
		for (char *rest = read_text(top, list_of(is_user), &text), *line;
		     (line = strsep(&rest, "\n"));) {
			struct probe probe;
			int cause;

			if (!parse(&probe, line) || !matches(patterns, probe))
				continue;
			found = true;
			/* An event's other points went with its first. */
			cause = remove && exists(top, &probe) ? remove_probe(top, &probe) : 0;
			if (cause)
				ok = fail(error, "cannot remove %s: %s; stop what uses it",
					  event_of(&probe), strerror(cause));
			else
				write_probe(probe, out);
		}
	bytes_free(&text);
	close(top);
	return ok && (found || !remove ||
		      fail(error, "no probe matches '%s'; --list shows them", patterns));
}
