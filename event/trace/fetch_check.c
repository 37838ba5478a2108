#include "event/trace/fetch_check.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

enum {
	NAME_SIZE = 512
};

/* Moves *TEXT from one word to the next, and gives the length of that one without its type. */
static size_t next_argument(const char **text)
{
	*text = skip_blanks(*text + strcspn(*text, " \t"));
	return strcspn(*text, ": \t");
}

static bool is_32_bit(const char *place)
{
	char path[PATH_MAX], ident[EI_NIDENT], *colon;
	bool is_narrow;
	int fd;

	if (!word_next(&place, path, sizeof(path)) || !(colon = strrchr(path, ':')))
		return false;
	*colon = '\0';
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_narrow = pread(fd, ident, sizeof(ident), 0) == sizeof(ident) &&
		    !memcmp(ident, ELFMAG, SELFMAG) && ident[EI_CLASS] == ELFCLASS32;
	close(fd);
	return is_narrow;
}

/* Every load but the outermost takes a word of the kernel's size, which $stackN also counts in. */
static bool loads_words(const char *fetch, size_t length)
{
	uint32_t loads = 0;

	for (const char *at = fetch; at < fetch + length; at++) {
		if (starts_with(at, "$stack") && at[6] >= '1' && at[6] <= '9')
			return true;
		loads += *at == '(' || *at == '@' || starts_with(at, "$stack0");
	}
	return loads > 1;
}

bool fetch_check_width(const char *text, struct error *error)
{
	size_t length;

	if (!is_32_bit(text))
		return true;
	while ((length = next_argument(&text)) || *text)
		if (loads_words(text, length))
			return fail(
				error,
				"%.*s: a 64-bit kernel cannot follow a pointer in a 32-bit program's memory; "
				"probe where it is in a register",
				(int)length, text);
	return true;
}

/*
 * The kernel takes the first symbol of a name, whoever has it. A single one is right if it is the
 * module's own, or global data where the module is loaded and has none of its own.
 */
static const char *doubt_about(const char *name, const char *owner)
{
	bool is_loaded = false, is_own = false, is_global = false;
	int fd = file_open("/proc/kallsyms", 0);
	struct lines lines;
	uint32_t count = 0;

	if (fd < 0)
		return NULL;
	lines_init(&lines, fd);
	for (const char *line; (line = lines_next(&lines));) {
		const char *type = skip_blanks(line + strcspn(line, " ")), *symbol = type;

		is_loaded |= ends_with(line, owner);
		if (next_argument(&symbol) != strlen(name) || !starts_with(symbol, name))
			continue;
		count++;
		is_own = ends_with(line, owner);
		is_global = *type >= 'A' && *type <= 'Z' && *type != 'T' && *type != 'W';
	}
	close(fd);
	if (!count || (count == 1 && (is_own || (is_global && is_loaded))))
		return NULL;
	return is_loaded ? "rename the variable, or give its address as @0xADDRESS"
			 : "load the module first";
}

bool fetch_check_symbols(const char *text, struct error *error)
{
	size_t length = strcspn(text, ": \t");
	char owner[NAME_SIZE], name[NAME_SIZE];

	if (text[length] != ':')
		return true;
	text_format(owner, sizeof(owner), "[%.*s]", (int)length, text);
	while ((length = next_argument(&text)) || *text) {
		const char *at = memchr(text, '@', length), *way_out;

		if (!at || (at[1] >= '0' && at[1] <= '9'))
			continue;
		text_format(name, sizeof(name), "%.*s", (int)strspn(at + 1, NAME_CHARACTERS "."),
			    at + 1);
		if ((way_out = doubt_about(name, owner)))
			return fail(error,
				    "%s: the kernel could take another symbol of that name; %s",
				    name, way_out);
	}
	return true;
}
