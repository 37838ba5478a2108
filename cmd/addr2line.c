#include <poll.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/text.h"
#include "cmd/common/answers.h"
#include "cmd/common/output.h"
#include "cmd/common/resources.h"
#include "elf/layout.h"

enum {
	BATCH_LIMIT = 32 << 10
};

static const char *const help[] = {
	"usage: prof addr2line -e FILE [OPTIONS] [ADDRESS...]\n"
	"Gives the source line of each address, as binutils' addr2line does. Without\n"
	"addresses it answers those on stdin. A link named addr2line works too.\n"
	"\n"
	"  -a show the address   -f show the function   -i show inlined calls\n"
	"  -C demangle   -p one line each   -s file names without folders\n"
	"  -j SECTION addresses count from its start   --symfs DIR   --debug-dir DIR\n"
	"\n"
	"  prof addr2line -e vmlinux -fip 0xffffffff8123abcd tcp_sendmsg+0x1c\n",
	NULL,
};

struct addr2line {
	const char *file, *section;
	struct search_paths paths;
	struct binary binary;
	struct answers answers;
	uint64_t base, size; /* of the section */
	bool warned;
};

static const char *flag_version(const char *text, void *field)
{
	(void)text;
	(void)field;
	print_version();
}

#define STYLE(letter, name, value, member) \
	FLAG(letter, name, value, flag_true, struct addr2line, answers.style.member)

static const struct flag flags[] = {
	FLAG('e', "exe", VALUE, flag_text, struct addr2line, file),
	FLAG('j', "section", VALUE, flag_text, struct addr2line, section),
	STYLE('a', "addresses", NO_VALUE, addresses),
	STYLE('f', "functions", NO_VALUE, functions),
	STYLE('i', "inlines", NO_VALUE, inlines),
	STYLE('C', "", NO_VALUE, demangle),
	STYLE(0, "demangle", ATTACHED_VALUE, demangle),
	STYLE('p', "pretty-print", NO_VALUE, pretty),
	STYLE('s', "basenames", NO_VALUE, basenames),
	{ "target", flag_ignored, 0, 'b', VALUE },
	{ "recurse-limit", flag_ignored, 0, 'R', NO_VALUE },
	{ "no-recurse-limit", flag_ignored, 0, 'r', NO_VALUE },
	{ "version", flag_version, 0, 'v', NO_VALUE },
	{ "", flag_version, 0, 'V', NO_VALUE },
	{ 0 },
};

static bool ends_word(const char *text)
{
	return strchr(" \t\r:,;>])/", *text) != NULL;
}

/* "function", "function+0x1c" or, as in a kernel's log, "function+0x1c/0x80". */
static bool parse_symbol(struct addr2line *state, const char *text, uint64_t *address)
{
	size_t length = strcspn(text, "+ \t\r");
	const char *rest = skip_blanks(text + length);
	uint64_t offset = 0;
	char name[1024];

	if (skip_prefix(&rest, "+")) {
		rest = skip_blanks(rest);
		if (!(strncasecmp(rest, "0x", 2) ? scan_decimal : scan_hex)(&rest, &offset))
			return false;
	}
	if (!length || !ends_word(rest) ||
	    !text_format(name, sizeof(name), "%.*s", (int)length, text) ||
	    !binary_find_symbol(&state->binary, name, address))
		return false;
	*address += offset;
	return true;
}

static void ask(struct addr2line *state, const char *line)
{
	const char *text = line + strspn(line, " \t[<("), *rest = text;
	const struct image *image = &state->binary.image;
	bool by_section = image->type == ET_REL && !state->section;
	uint64_t address = 0, base = state->base;
	struct section section;

	if (scan_hex(&rest, &address) && ends_word(rest)) {
		uint64_t shown = image->is_64 ? address : address & UINT32_MAX;
		bool valid = shown < state->size;

		address = base + shown;
		if (by_section)
			valid = layout_guess_address(image, shown, &address);
		answers_ask(&state->answers, shown, address, valid);
	} else if (*text != ',' && parse_symbol(state, text, &address)) {
		if (by_section && image_section_at(image, address, &section))
			base = section.header.sh_addr;
		answers_ask(&state->answers, address - base, address, true);
	} else {
		/* perf sends a comma after each address, to find where the answer ends. */
		if (*text != ',' && !state->warned)
			warn("'%s' is no address or known symbol; each such line is answered with ??",
			     line);
		state->warned |= *text != ',';
		answers_ask(&state->answers, 0, 0, false);
	}
}

static bool has_input(const struct lines *lines)
{
	return lines_buffered(lines) ||
	       poll(&(struct pollfd){ .fd = lines->fd, .events = POLLIN }, 1, 0) > 0;
}

/* Answers whenever no more input is waiting, so that a program can ask and wait in turn. */
static void answer_stdin(struct addr2line *state, struct out *out)
{
	struct lines lines;

	lines_init(&lines, STDIN_FILENO);
	for (const char *line;
	     !out->error && !state->answers.failed && (line = lines_next(&lines));) {
		ask(state, line);
		if (state->answers.questions.count < BATCH_LIMIT && has_input(&lines))
			continue;
		if (state->binary.debug)
			state->binary.debug->reader->remember_ranges = true;
		answers_print(&state->answers, out);
	}
}

static bool choose_section(struct addr2line *state, struct error *error)
{
	struct section section;

	state->size = UINT64_MAX;
	if (!state->section)
		return true;
	if (!image_find_section(&state->binary.image, state->section, &section))
		return fail(error, "%s: has no section %s; `readelf -S` lists them", state->file,
			    state->section);
	state->base = section.header.sh_addr;
	state->size = section.header.sh_size;
	return true;
}

static bool answer_all(struct addr2line *state, char **words, struct error *error)
{
	const struct debug_file *debug = state->binary.debug;
	enum dwarf_trouble trouble;
	struct output output;
	struct out *out = output_begin_stdout(&output);

	go_open(&state->answers.go, &state->binary.image);
	if (!*words)
		answer_stdin(state, out);
	while (*words)
		ask(state, *words++);
	answers_print(&state->answers, out);
	trouble = MAX(debug ? debug->dwarf.trouble : TROUBLE_NONE, state->answers.go_trouble);
	if (trouble && !state->answers.failed)
		warn("%s: %s", state->file, debug_explain(trouble));
	return output_close(&output,
			    !state->answers.failed ||
				    (binary_is_intact(&state->binary, error) && fail_memory(error)),
			    error);
}

static int addr2line_main(int argc, char **argv)
{
	struct addr2line state = { .file = "a.out", .answers.binary = &state.binary };
	const struct flag_group groups[] = { { flags, &state },
					     { path_flags, &state.paths },
					     { 0 } };
	char **words = options_parse(&command_addr2line, argc, argv, groups, ANY_ORDER);
	struct error error;
	bool ok;

	if (state.paths.vmlinux)
		state.file = state.paths.vmlinux;
	ok = paths_check(&state.paths, &error) &&
	     binary_open(&state.binary, state.file, &state.paths, &error) &&
	     choose_section(&state, &error) && answer_all(&state, words, &error);
	binary_close(&state.binary);
	return ok ? STATUS_DONE : command_failed(&error);
}

const struct command command_addr2line = { "addr2line", "source lines of addresses in a file", help,
					   addr2line_main };
